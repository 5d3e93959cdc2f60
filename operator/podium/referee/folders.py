"""Fills a run's working folders before any program starts."""

import shutil
from dataclasses import replace
from pathlib import Path

from podium.contract import volume
from podium.contract.mounts import working_folders
from podium.contract.plan import Plan, PlannedImage
from podium.contract.reasons import Failure, Reason
from podium.contract.views import DATA_FOLDERS, PROGRAM_FOLDERS, Folder, Role, Slot
from podium.referee import digests, metadata_files, metric
from podium.referee.copies import Copier, check_claim
from podium.referee.environment import NeedsOwnPod, RunEnvironment
from podium.referee.script import Commands
from podium.referee.submission import Content, find_content
from podium.referee.trees import Tree


class RunFolders:
    """Copies programs, data and the submission into a run's working folders, and opens those folders."""

    def __init__(self, plan: Plan, environment: RunEnvironment) -> None:
        self._plan, self._environment = plan, environment
        self.copier = Copier(plan.scratch_bytes)
        self.submission: Content | None = None
        self.digests: dict[str, str] = {}
        self._open_trees: list[Tree] = []

    def path(self, folder: Folder) -> Path:
        return self._environment.work / self._plan.layout.home(folder)

    def open(self, folder: Folder) -> Tree:
        return self.open_path(self.path(folder))

    def open_private(self) -> Tree:
        """Opens a folder of the working volume that no program's container mounts."""
        (path := self._environment.work / "private").mkdir(exist_ok=True)
        return self.open_path(path)

    def open_path(self, path: Path) -> Tree:
        """Opens a folder, which stays open until `close`."""
        self._open_trees.append(tree := Tree(path))
        return tree

    def close(self) -> None:
        for tree in self._open_trees:
            tree.close()

    def prepare(self) -> dict[Role, Commands]:
        """Fills the folders, and returns the commands of the programs that this submission needs."""
        plan = self._plan
        folders = {folder for role in plan.programs for folder in plan.places(role).values()}
        for name in working_folders(plan):
            (self._environment.work / name).mkdir(parents=True, exist_ok=True)
        self._check_claims()
        copies = {}
        for folder, slot in (PROGRAM_FOLDERS | DATA_FOLDERS).items():
            if folder in folders and slot in plan.sources and not plan.mounted_data(folder):
                self._fill(folder, slot, Content(self._environment.sources[slot]))
                copies[slot] = self.path(folder)
        self._record_digests(copies)
        metadata_files.describe_submission(plan, self.path(Folder.SCORING_INPUT))

        if plan.metric is not None:
            return self._prepare_metric()
        commands = {Role.SCORING: self._scoring_commands()} if plan.scores else {}
        if plan.children is not None:
            for name, run in plan.children.items():
                shutil.copytree(self._environment.results / run / volume.OUTPUT, self.path(Folder.SCORING_INPUT) / name)
            return commands
        return self._place_submission() | commands

    def _prepare_metric(self) -> dict[Role, Commands]:
        plan = self._plan
        metric.check(plan)
        untrusted = self._place_submission()
        from_code = bool(untrusted or plan.reuse)
        if self.submission and not from_code:  # the metric finds the file in any folder
            self.submission = replace(self.submission, has_second_try=False, kept_folder="", lifted_folder="")
        command = metric.prepare(plan, self.path(Folder.SCORING_INPUT), self._environment.python, from_code)
        return untrusted | {Role.SCORING: [command]}

    def _place_submission(self) -> dict[Role, Commands]:
        """Puts the submission, or its stored predictions, in place. Returns the untrusted programs' commands."""
        plan = self._plan
        commands = self._image_commands(plan.image) if plan.image else self._place_files()
        if plan.layout.status_file != "Never":
            metadata_files.remove_forged_status(self.path(Folder.CHECKED_PREDICTIONS))
        if plan.reuse:
            self._restore_predictions(self._environment.results / plan.reuse)
        return commands

    def _image_commands(self, image: PlannedImage) -> dict[Role, Commands]:
        return {Role.SUBMISSION: [image.command]} if self._plan.runs_submitted_code else {}

    def _place_files(self) -> dict[Role, Commands]:
        """Copies the submission in as code, as results or as both, and returns the untrusted programs' commands."""
        plan = self._plan
        for name, text in (plan.files or {}).items():
            (path := self._environment.sources[Slot.SUBMISSION] / name).parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(text.encode())
        content = self.submission = find_content(plan, self._environment.sources[Slot.SUBMISSION])
        commands: dict[Role, Commands] = {}
        metadata_file = None
        if plan.accepts != "Results":
            from podium.store import metadata

            metadata_file = None if content.name else metadata.find(content.path)
            if metadata_file and Role.SUBMISSION in plan.programs:
                own_commands = _read_commands(metadata_file, Reason.INVALID_SUBMISSION, "submission")
                commands |= {Role.SUBMISSION: own_commands} if own_commands else {}
            if Role.INGESTION in plan.programs and (metadata_file or plan.accepts == "Code"):
                commands[Role.INGESTION] = self._program_commands(Role.INGESTION, Folder.INGESTION_PROGRAM)
            if not commands and plan.accepts == "Code" and not plan.reuse:
                raise Failure(
                    Reason.INVALID_SUBMISSION,
                    "This phase runs the submission's own command. Add a file named metadata, with `command: ...`.",
                )
        folders = [Folder.SUBMISSION] if commands else []
        if not (commands or plan.reuse) or (plan.layout.seeds_predictions and not metadata_file):
            folders.append(Folder.CHECKED_PREDICTIONS)
        for folder in folders:
            self._fill(folder, Slot.SUBMISSION, content)
            if plan.layout.codalab:
                self._unpack_inner_zips(self.path(folder))
        return commands

    def _restore_predictions(self, run_folder: Path) -> None:
        def overwrite(source: str, target: str) -> None:
            Path(target).unlink(missing_ok=True)  # it may be a link to the submission
            shutil.copy(source, target)

        for name, folder in ((volume.PREDICTIONS, Folder.CHECKED_PREDICTIONS), (volume.SHARED, Folder.SCORING_SHARED)):
            if (run_folder / name).is_dir():
                shutil.copytree(run_folder / name, self.path(folder), copy_function=overwrite, dirs_exist_ok=True)
            elif name == volume.PREDICTIONS:
                raise Failure(Reason.DATA_MISSING, "The stored predictions are gone from the volume. Submit it again.")

    def _unpack_inner_zips(self, folder: Path) -> None:
        from podium.store.archive import unpack_inner_zips
        from podium.store.limits import SUBMISSION_LIMITS

        zips = sum(path.suffix.lower() == ".zip" for path in folder.iterdir()) or 1
        size, files = self._plan.scratch_bytes // zips, SUBMISSION_LIMITS.files // zips
        unpack_inner_zips(folder, replace(SUBMISSION_LIMITS, unpacked_bytes=size, files=files))

    def _scoring_commands(self) -> Commands:
        if self._plan.evaluator is not None:
            from podium.referee import evaluator

            return [evaluator.prepare(self._plan, self.scoring_temp)]
        return self._program_commands(Role.SCORING, Folder.SCORING_PROGRAM)

    @property
    def scoring_temp(self) -> Path:
        return self._environment.work / Role.SCORING / "run" / self._plan.layout.views[Role.SCORING].variables["tmp"]

    def _fill(self, folder: Folder, slot: Slot, content: Content) -> None:
        target, is_submission, linked = self.path(folder), slot is Slot.SUBMISSION, len(self.copier.linked)
        if content.name:
            self.copier.copy({content.name: content.path}, target, is_submission)
        else:
            self.copier.copy_folder(content.path, target, self._plan.sources[slot] == "projected", is_submission)
        if is_submission and len(self.copier.linked) > linked and not self._environment.can_link_submission:
            raise NeedsOwnPod

    def _record_digests(self, copies: dict[Slot, Path]) -> None:
        """Records the digests of sources that can change, and fails if reused predictions were made from others.

        It reads the copy where there is one, since the kubelet can update a ConfigMap meanwhile.
        """
        for slot, kind in self._plan.sources.items():
            source = self._environment.sources[slot]
            if kind == "projected" and slot is not Slot.SUBMISSION:
                self.digests[slot] = digests.of_content(copies.get(slot, source))
            elif kind == "claim" and (digest := digests.of_listing(source)):
                self.digests[slot] = digest
        if changed := [
            slot for slot, expected in self._plan.reuse_digests.items() if self.digests.get(slot) != expected
        ]:
            message = f"The {changed[0]} source may have changed since the predictions were made. They are made again."
            raise Failure(Reason.RETRYING, message)

    def _check_claims(self) -> None:
        for slot, kind in self._plan.sources.items():
            if kind == "claim":
                check_claim(self._environment.sources[slot], slot)

    def _program_commands(self, role: Role, folder: Folder) -> Commands:
        if command := self._plan.programs[role].command:
            return [command]
        from podium.store import metadata

        metadata_file = metadata.find(self.path(folder))
        commands = _read_commands(metadata_file, Reason.INVALID_PROGRAM, f"{role} program") if metadata_file else []
        if not commands:
            raise Failure(
                Reason.INVALID_PROGRAM,
                f"The {role} program has no command. The organiser should set {role}.command, or add a metadata file.",
            )
        return commands


def _read_commands(path: Path, reason: Reason, owner: str) -> Commands:
    from podium.store import documents, metadata

    try:
        return metadata.commands(path)
    except documents.DocumentError as error:
        raise Failure(reason, f"The {owner}'s {path.name} file cannot be read: {error}. Correct it.") from error
