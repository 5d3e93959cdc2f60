"""Implements `podium submit`, which submits a file, a folder or an image to a Phase."""

import re
import tempfile
import unicodedata
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from podium.cli import cluster, lookup
from podium.cli.errors import CommandError
from podium.cli.options import ANSWER_ADVICE, ContextOption, NamespaceOption, SiteUrlOption
from podium.cli.status import status_of
from podium.cli.submissions.progress import score_lines
from podium.cli.submissions.progress_display import follow
from podium.cli.terminal import progress_bar, show, show_json, tell
from podium.contract.objects import Json
from podium.contract.reasons import Failure
from podium.contract.volume import Area
from podium.kube.resources import SUBMISSIONS

if TYPE_CHECKING:
    from podium.kube.api import Api


class Format(StrEnum):
    """Lists the formats in which a result can be printed."""

    TEXT = "text"
    JSON = "json"


def submit(
    ctx: typer.Context,
    phase: Annotated[str, typer.Argument(help="The Phase to submit to.")],
    path: Annotated[
        Path | None, typer.Argument(help="A file, a folder, or a zip or tar archive. Not with --image.")
    ] = None,
    image: Annotated[str | None, typer.Option(help="A container image that you have pushed, by tag or digest.")] = None,
    participant: Annotated[str, typer.Option(help="Who submits. A team is one participant. Not with --site.")] = "",
    answer: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=VALUE", help="An answer to the Phase's form. Repeat it for each question."),
    ] = None,
    wait: Annotated[bool, typer.Option("--wait", help="Wait for the scores; exit with 1 if there are none.")] = False,
    test: Annotated[bool, typer.Option("--test", help="Outside the schedule, the quota and the leaderboard.")] = False,
    baseline: Annotated[
        bool,
        typer.Option(
            "--baseline",
            help="A reference result: on the leaderboard with no rank, and outside the schedule and the quota.",
        ),
    ] = False,
    name: Annotated[str | None, typer.Option(help="The Submission's name. Default: from the participant's.")] = None,
    output: Annotated[
        Format, typer.Option("--output", "-o", case_sensitive=False, help="What to print.")
    ] = Format.TEXT,
    site: SiteUrlOption = None,
    namespace: NamespaceOption = None,
    context: ContextOption = None,
) -> None:
    """Submit a file, folder, archive or container image to a Phase."""

    async def work(api: "Api", ns: str) -> None:
        if path and not path.is_file() and not path.is_dir():
            hint = " For a container image, put --image before it." if ":" in path.name else ""
            raise CommandError(f"There is no file or folder {path}.{hint}")
        if not participant.strip():
            raise CommandError("Give --participant, with the name that the leaderboard is to show.")
        phase_spec = await lookup.phase_spec(api, ns, phase)
        if name and await api.get(SUBMISSIONS, ns, name):
            raise CommandError(f"Submission {name} exists already. Choose another --name, or leave it out.")
        limit = None if test else phase_spec.get("maxSubmissionSize")
        spec: Json = {"phase": phase, "participant": participant.strip(), "test": test}
        if (answer or phase_spec.get("form")) and (answers := _checked(phase_spec, answer or [], test or baseline)):
            spec["answers"] = answers
        spec |= await _upload(api, ns, phase_spec["competition"], path, limit) if path else {"source": {"image": image}}
        spec |= {"baseline": True} if baseline else {}
        metadata = {"name": name} if name else {"generateName": name_prefix(participant)}
        submission = await api.create(SUBMISSIONS, ns, {"metadata": metadata, "spec": spec})
        if output == Format.TEXT:
            show(submission["metadata"]["name"])
        if wait:
            created = submission["metadata"]["name"]
            submission = await follow(created, phase, lookup.until_final(api, ns, created), status_of)
        _print_result(submission, status_of(submission), wait, output)

    image = image and image.strip()
    if bool(path) == bool(image):
        raise typer.BadParameter("Give either a PATH or --image NAME.")
    if baseline and (site or test):
        raise typer.BadParameter("An organiser submits a baseline with a kubeconfig: leave out --site and --test.")
    if site and (participant or test or name):
        raise typer.BadParameter("With --site, the token says who submits: leave out --participant, --test and --name.")
    if site:
        _through_site(site, phase, path or image or "", answer or [], wait, output)
    else:
        cluster.run(ctx, namespace, context, work)


def _checked(phase_spec: Json, pairs: list[str], is_organisers: bool) -> Json:
    from podium.api.form import Question
    from podium.cli.reading import parsed
    from podium.rules import answers

    form = [parsed(Question, raw) for raw in phase_spec.get("form", [])]
    try:
        return answers.checked(form, answers.from_pairs(pairs), is_organisers)
    except Failure as failure:
        raise CommandError(f"{failure.message} {ANSWER_ADVICE}" if form else failure.message) from failure


def _through_site(url: str, phase: str, source: Path | str, pairs: list[str], wait: bool, output: Format) -> None:
    from podium.cli.participants.site_client import SiteClient, with_site
    from podium.rules.answers import from_pairs

    async def work(client: SiteClient) -> Json:
        if isinstance(source, Path):
            created = await client.submit(phase, source, from_pairs(pairs))
        else:
            created = await client.submit_image(phase, source, from_pairs(pairs))
        if output == Format.TEXT:
            show(created["name"])
        return await follow(created["name"], phase, client.until_final(created), lambda view: view) if wait else created

    submission = with_site(url, work, needs_token=True)
    for note in submission.get("notes", []) if wait else []:
        if note["kind"] == "ScoresWithheld":
            tell(note["message"])
    _print_result(submission, submission, wait, output)


def _print_result(submission: Json, status: Json, waited: bool, output: Format) -> None:
    """Prints the scores. After waiting, it exits with 1 unless the Submission succeeded."""
    if status.get("scoresTruncated"):
        tell("Warning: scoring gave more scores than a status holds. `podium download` fetches them all.")
    if output == Format.JSON:
        show_json(submission)
    else:
        for line in score_lines(status):
            show(line)
    if waited and status["state"] != "Succeeded":
        raise typer.Exit(1)


def name_prefix(participant: str) -> str:
    """Returns a `generateName` for the participant. The API server adds five characters, and a name has at most 63."""
    letters = "".join(
        letter for letter in unicodedata.normalize("NFKD", participant) if not unicodedata.combining(letter)
    )
    slug = "-".join(re.findall("[a-z0-9]+", letters.casefold()))[:57].rstrip("-")
    return f"{slug or 'submission'}-"


def _in_bytes(size: str | int) -> int:
    from podium.api.common import amount  # it loads the models, which is slow

    return int(amount(size))


async def _upload(api: "Api", ns: str, competition: str, path: Path, limit: str | int | None) -> Json:
    """Uploads the path to the Competition's volume, and returns the Submission's `source` and `submittedAt`."""
    from podium.kube.transfer import open_volume
    from podium.store.folders import as_one_file
    from podium.store.uploads import check_size, plain_name, size_limit

    with tempfile.TemporaryDirectory() as scratch:
        file, filename = as_one_file(path, Path(scratch))
        filename = plain_name(filename)
        size = file.stat().st_size
        check_size(size, size_limit(Area.SUBMISSIONS, None if limit is None else _in_bytes(limit)))
        with progress_bar(f"Uploading {filename}", size) as advance:
            async with open_volume(api, ns, competition) as volume:
                stored = await volume.upload(Area.SUBMISSIONS, file, filename, advance)
    if stored.reason:
        tell(f"Warning: this Submission will fail with {stored.reason}. {' '.join(stored.message.splitlines())}")
    # An older operator's transfer pod tells no time, and leaves nothing packed.
    return {"source": stored.as_source()} | ({"submittedAt": stored.received_at} if stored.received_at else {})
