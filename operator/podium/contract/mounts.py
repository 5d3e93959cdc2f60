"""Works out what is mounted where in a program's container."""

from dataclasses import dataclass

from podium.contract.layouts import HOME
from podium.contract.plan import SOURCES, Plan
from podium.contract.pod import CONTROL
from podium.contract.views import PROGRAM_FOLDERS, Role, Slot


@dataclass(frozen=True)
class Mount:
    """Says what a container sees at `path`."""

    path: str
    source: Slot | str  # a source, read-only, or a folder of the working volume


def view_mounts(plan: Plan, role: Role) -> list[Mount]:
    """Returns mounts for the places in the role's view that its own folder, at HOME, lacks. Parents come first."""
    layout, mounts = plan.layout, []
    for place, folder in sorted(plan.places(role).items()):
        path, home = f"{layout.root}/{place}", layout.home(folder)
        if slot := plan.mounted_data(folder):
            mounts.append(Mount(path, slot))
        elif path != f"{HOME}/{home.removeprefix(f'{role}/')}":
            mounts.append(Mount(path, home))
    return mounts


def container_mounts(plan: Plan, role: Role) -> list[Mount]:
    """Returns all mounts of the role's container, except /dev/shm."""
    # The sources are mounted too, because large files of a program or a submission are links to them.
    linked = [slot for folder, slot in PROGRAM_FOLDERS.items() if folder in plan.places(role).values()]
    return [
        Mount(HOME, str(role)),
        Mount("/tmp", f"{role}/tmp"),
        *view_mounts(plan, role),
        *(
            Mount(f"{SOURCES}/{slot}", slot)
            for slot in (*linked, Slot.SUBMISSION, Slot.packages(role))
            if plan.sources.get(slot, "projected") != "projected"
        ),
    ]


def working_folders(plan: Plan) -> list[str]:
    """Returns the folders that the run's working volume needs."""
    folders = set()
    for role in plan.programs:
        folders |= {f"{role}/{CONTROL}", f"{role}/tmp", f"{role}/run/temp"}
        folders |= {plan.layout.home(folder) for folder in plan.places(role).values()}
    return sorted(folders)
