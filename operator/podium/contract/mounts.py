"""Works out what is mounted where in a program's container."""

from dataclasses import dataclass

from podium.contract.layouts import HOME
from podium.contract.plan import SOURCES, Plan
from podium.contract.pod import CONTROL
from podium.contract.views import PROGRAM_FOLDERS, Folder, Role, Slot

IMAGE_INPUT, IMAGE_OUTPUT = "/input", "/output"


@dataclass(frozen=True)
class Mount:
    """Says what a container sees at `path`."""

    path: str
    source: Slot | str  # a source, read-only, or a folder of the working volume
    read_only: bool = False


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
    if plan.image and role is Role.SUBMISSION:
        return _image_mounts(plan)
    # The sources are mounted too, because large files of a program or a submission are links to them.
    linked = [slot for folder, slot in PROGRAM_FOLDERS.items() if folder in plan.places(role).values()]
    return [
        Mount(HOME, str(role)),
        Mount("/tmp", f"{role}/tmp"),
        *view_mounts(plan, role),
        *(
            Mount(f"{SOURCES}/{slot}", slot)
            for slot in (*linked, Slot.SUBMISSION, *Slot.all_packages(role))
            if plan.sources.get(slot, "projected") != "projected"
        ),
    ]


def _image_mounts(plan: Plan) -> list[Mount]:
    """Returns a submitted image's mounts, which are the same in every layout."""
    home, role = plan.layout.home, Role.SUBMISSION
    return [
        Mount(f"{HOME}/{CONTROL}", f"{role}/{CONTROL}"),
        Mount("/tmp", f"{role}/tmp"),
        Mount(IMAGE_INPUT, plan.mounted_data(Folder.INPUT_DATA) or home(Folder.INPUT_DATA), read_only=True),
        Mount(IMAGE_OUTPUT, home(Folder.PREDICTIONS)),
    ]


def working_folders(plan: Plan) -> list[str]:
    """Returns the folders that the run's working volume needs."""
    # With no scoring container, the referee still gathers the predictions in scoring's folders.
    folders = {plan.layout.home(folder) for folder in plan.places(Role.SCORING).values()}
    for role in plan.programs:
        folders |= {f"{role}/{CONTROL}", f"{role}/tmp", f"{role}/run/temp"}
        folders |= {plan.layout.home(folder) for folder in plan.places(role).values()}
    return sorted(folders)
