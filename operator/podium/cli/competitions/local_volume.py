"""Stages a dry run's sources and requirements in a folder on this machine."""

from pathlib import Path

from podium.api.competition import Competition
from podium.api.programs import Container
from podium.api.revision import Revision, RunSpec
from podium.api.sources import Source
from podium.api.submission import Submission
from podium.bundles import offline_sources
from podium.bundles.model import Imported
from podium.cli.terminal import tell
from podium.contract import volume
from podium.contract.reasons import Failure, Reason
from podium.contract.staging import StagingRequest, StagingResult
from podium.contract.views import Slot
from podium.contract.volume import Area
from podium.referee.install import InstallEnvironment, install
from podium.referee.local import LocalRunner
from podium.store import uploads
from podium.store.disk import chunks_of
from podium.store.folders import as_one_file
from podium.store.stage import stage
from podium.workloads.installs import install_plan, requirements_source, submission_install_plan, submitted_code_program

_INSTALL_SECONDS = 3600


class LocalVolume:
    """Stands in for the Competition's volume. ConfigMaps and Secrets come from the bundle's manifests."""

    def __init__(self, root: Path, imported: Imported, competition: Competition) -> None:
        self._root, self._imported, self._competition = root, imported, competition
        self.staged_digests: dict[str, str] = {}  # the SHA-256 of each staged source, by its key
        self._written_folders = 0

    def upload_submission(self, path: Path) -> StagingResult:
        """Stores a submitted file or folder."""
        return self._upload(*as_one_file(path, self._root), Area.SUBMISSIONS)

    def submission_folder(self, sha256: str) -> Path:
        return self._root / volume.upload(Area.SUBMISSIONS, sha256)

    def working_folder(self, name: str) -> Path:
        """Returns the folder that stands in for one pod's working volume."""
        return self._root / "work" / name

    def stage_sources(self, spec: RunSpec) -> dict[Slot, Path]:
        """Stages a run's sources, installs its programs' requirements, and returns the folder of each."""
        requests = spec.staging_requests()
        folders = {
            slot: self._stage(source, requests.get(slot), f"The {slot} source of {spec.phase}")
            for slot, source in spec.sources().items()
        }
        return folders | {
            slot: self._install(key, program, spec.phase) for slot, (key, program) in spec.installations().items()
        }

    def install_submitted(self, submission: Submission, revision: Revision) -> Path | None:
        """Installs the submission's requirements, and returns their folder. None if it has none."""
        home, source = self.working_folder("install"), self.submission_folder(submission.spec.source.upload or "")
        runner = LocalRunner(str(home / "run"), str(home / "tmp"), [], literal_env(submitted_code_program(revision)))
        environment = InstallEnvironment(home, source, self._root / volume.PACKAGES, "dry-run", runner)
        tell("Installing the submission's requirements, if it has any")
        result = install(submission_install_plan(submission, revision, None), environment)
        if result.reason:
            raise Failure(Reason(result.reason), result.message)
        return self._root / volume.packages(result.sha256) / volume.CONTENT if result.sha256 else None

    def _upload(self, path: Path, filename: str, area: Area) -> StagingResult:
        with path.open("rb") as file:
            return uploads.receive(self._root, area, chunks_of(file), filename)

    def _stage(self, source: Source, request: StagingRequest | None, description: str) -> Path:
        if not request:
            return self._write_files(source)
        upload = self._imported.uploads.get(source.upload or "")
        if upload and not uploads.find(self._root, Area.ORGANISER, source.upload or "", upload.filename):
            self._upload(upload.path, upload.filename, Area.ORGANISER)
        secret = self._data_of("Secret", source.secret_ref.name) if source.secret_ref else {}
        credentials = {key: value.decode().strip() for key, value in secret.items()}
        result = stage(request, self._root, credentials)
        _raise_if_failed(result, description)
        self.staged_digests[request.key] = result.sha256
        return self._root / volume.staged(request.key) / volume.CONTENT

    def _install(self, key: str, program: Container, phase: str) -> Path:
        staged, home = self._root / volume.staged(key), self.working_folder(key)
        if not staged.exists():
            tell(f"{phase}: installing requirements")
            description, program_files = f"The requirements of {phase}", None
            if source := requirements_source(program):
                request = source.staging_request("program") if source.needs_staging else None
                program_files = self._stage(source, request, description)
            plan = install_plan(program, self._competition.spec.pod, _INSTALL_SECONDS, None)
            runner = LocalRunner(str(home / "run"), str(home / "tmp"), [], literal_env(program))
            environment = InstallEnvironment(home, program_files, staged, "dry-run", runner, warn=warn_of_difference)
            _raise_if_failed(install(plan, environment), description)
        return staged / volume.CONTENT

    def _write_files(self, source: Source) -> Path:
        """Writes inline files, a ConfigMap or a Secret to a new folder, as the kubelet would for a pod."""
        if source.claim:
            raise Failure(
                Reason.DATA_MISSING, "A claim can be read only on its cluster. Replace that source with --set."
            )
        if reference := source.config_map or source.secret:
            files = self._data_of("ConfigMap" if source.config_map else "Secret", reference.name)
        else:
            files = offline_sources.small_files(self._imported, source) or {}
        self._written_folders += 1
        folder = self._root / "files" / str(self._written_folders)
        folder.mkdir(parents=True)
        offline_sources.write_files(files, folder)
        return folder

    def _data_of(self, kind: str, name: str) -> dict[str, bytes]:
        if (data := offline_sources.data_of(self._imported, kind, name)) is None:
            raise Failure(Reason.DATA_MISSING, f"{kind} {name} is not among the manifests. Put it beside them.")
        return data


def literal_env(container: Container) -> dict[str, str]:
    """Returns the container's variables, except those with valueFrom, which come from this shell's environment."""
    return {variable.name: variable.value or "" for variable in container.env if not variable.value_from}


def warn_of_difference(text: str) -> None:
    """Prints a warning from the referee about a restriction that holds only in a pod."""
    tell(f"Warning: {text} A dry run does not enforce that.")


def _raise_if_failed(result: StagingResult, description: str) -> None:
    if result.reason:
        raise Failure(Reason(result.reason), f"{description} could not be staged. {result.message}")
