"""Tests `podium report` on made-up exports: its files, its errors, and what it does with users' text."""

import asyncio
import csv
import hashlib
import io
import json
import os
import re
import subprocess
import sys
import tarfile
from contextlib import asynccontextmanager
from html import unescape
from types import SimpleNamespace
from xml.etree import ElementTree

import numpy as np
import pytest
from typer.testing import CliRunner

from podium.cli.backups.backup import VOLUME, Backup
from podium.cli.main import app
from podium.contract.reasons import Failure
from podium.kube.transfer import VolumeClient
from podium.kube.transfer_pod import TransferPod
from podium.store.snapshot import write_snapshot
from tests.unit import builders
from tests.unit.cases import WITH_INTERVALS, cases_csv, mean

PRIVATE = {"columns": [{"name": "dice"}, {"name": "private_dice"}], "sortBy": "private_dice", "uncertainty": {}}
ODD_NAMES = [
    "<script>alert(1)</script>",
    "[1] R&D 100% $x^2$ #_{}~\\",
    "*Zoë Łącki",
    "=1+1",
    "北京大学",
    "$\\frac{$ \u202eab",
    "W" * 100,
]


class Export:
    """Builds the objects and the volume of a Competition with a Phase named main, and reports on their export."""

    def __init__(self, root, leaderboard=WITH_INTERVALS, children=(), state="Settled", **competition):
        self.root, self.volume, self.out = root, root / "volume", root / "out"
        (self.volume / "results").mkdir(parents=True)
        main = builders.phase(leaderboard=leaderboard, children=[{"phase": name} for name in children])
        phases = [main, *(builders.phase(name, acceptsSubmissions=False) for name in children)]
        self.objects = [{"kind": "Competition", **builders.competition(**competition).json_dict()}]
        self.objects += [{"kind": "Phase", **each.json_dict(), "status": {"state": state}} for each in phases]

    def add(self, participant, groups=None, scores=None, runs=None, spec=None, **columns):
        """Adds a Submission. Its scores are the means of its cases, unless `scores` has others for main."""
        name, done = f"entry-{len(self.objects)}", []
        for phase, own in (runs or {"main": columns}).items():
            (output := self.volume / f"results/{name}/{phase}/output").mkdir(parents=True)
            if own:
                (output / "cases.csv").write_text(cases_csv(own, groups))
            given = {key: mean(values) for key, values in own.items()} | (scores or {} if phase == "main" else {})
            run = {"phase": phase, "state": "Succeeded", "reason": "Scored", "scores": given}
            used = {"digests": {"scoring": "5" * 64}, "images": {"scoring": f"python@sha256:{'6' * 64}"}}
            done.append(run | used | {"results": f"results/{name}/{phase}"})
        spec = {"participant": participant, "submittedAt": builders.after(len(self.objects))} | (spec or {})
        status = {"state": "Succeeded", "competition": "digits", "scoredRevision": "digits-abc", "runs": done}
        self.objects.append({"kind": "Submission", **builders.submission(name, **spec).json_dict(), "status": status})
        return self.objects[-1]

    def fill(self, names, keys=("dice",), cases=40):
        """Adds entries that get worse, and returns the cases of each one's last key."""
        random, values = np.random.default_rng(0), {}
        difficulty = random.normal(0, 0.05, cases)
        for place, name in enumerate(names):
            own = {key: 0.8 - 0.1 * place / len(names) + difficulty + random.normal(0, 0.04, cases) for key in keys}
            self.add(name, **own)
            values[name] = own[keys[-1]]
        return values

    def output(self, submission):
        return self.volume / submission["status"]["runs"][0]["results"] / "output"

    def write(self):
        (folder := self.root / "export").mkdir(exist_ok=True)
        with (folder / VOLUME).open("wb") as file:
            write_snapshot(self.volume, file)
        Backup(self.objects, builders.NOW).write(folder)
        return folder

    def run(self, *options, phase="main"):
        arguments = ["report", phase, "-d", str(self.out), "--from-export", str(self.write()), *options]
        return CliRunner().invoke(app, arguments, env={"KUBECONFIG": str(self.root / "none")}, catch_exceptions=False)

    def report(self, *options, phase="main"):
        """Returns the page's text, and what went to stderr."""
        result = self.run(*options, phase=phase)
        assert (result.exit_code, result.stdout) == (0, f"{self.out / 'report.html'}\n"), result.stderr
        return " ".join(unescape(re.sub("<[^>]*>", "", self.text("report.html"))).split()), result.stderr

    def text(self, name):
        return (self.out / name).read_text("utf-8")

    def table(self, name):
        return list(csv.DictReader(io.StringIO(self.text(name))))

    def files(self):
        return {path.name: path.read_bytes() for path in self.out.iterdir()}


@pytest.fixture
def no_figures(monkeypatch):
    """Saves the time of drawing."""
    monkeypatch.setattr("podium.cli.report.parts.figures_of", lambda findings: {})


@pytest.fixture(scope="module")
def odd(tmp_path_factory):
    """Returns an export with odd names and a private board, whose report is written."""
    export = Export(tmp_path_factory.mktemp("odd"), PRIVATE, state="Open", title="<b>Cup</b>", site={"anonymous": True})
    export.values = export.fill(ODD_NAMES, ("dice", "private_dice"))
    export.page, export.stderr = export.report()
    return export


def test_the_page_needs_nothing_else_and_warns_first(odd):
    html = odd.text("report.html")
    assert html.count("<svg") == 5 == sum(content.startswith(b"%PDF") for content in odd.files().values())
    assert {link[:1] for link in re.findall(r'(?:href="|src="|url\()(?!data:)(.)', html)} == {"#"}
    assert len(ids := re.findall(r' id="([^"]+)"', html)) == len(set(ids))
    for warning in ("is not Settled but Open", "Private or hidden here: private_dice.", "real names"):
        assert warning in odd.stderr
        assert odd.page.index(warning) < odd.page.index("Scores and ranks")
    assert len(odd.stderr.splitlines()) == 3


def test_users_text_stays_text(odd):
    assert not re.search("<script|<b>|\u202e", odd.text("report.html"))
    assert all(name in odd.page for name in ODD_NAMES[:5])
    drawn = "".join(ElementTree.fromstring(odd.text("scores.svg")).itertext())
    assert all(name in drawn for name in (*ODD_NAMES[:4], "? (entry-6)"))
    for name, column in (("board", ""), ("aggregations", ""), ("paired-tests", "_a")):
        assert "'=1+1" in [row[f"participant{column}"] for row in odd.table(f"{name}.csv")]
    tex = odd.text("board.tex")
    assert tex.isascii()
    assert r"{[}1{]} R\&D 100\% \$x\textasciicircum{}2\$ \#\_\{\}\textasciitilde{}\textbackslash{} &" in tex
    assert r"{*}Zo\"{e} \L{}?cki (entry-{}4) &" in tex
    assert "A ? stands for characters that cannot be set" in tex


def test_no_part_has_a_case(odd):
    text = "".join(odd.text(name) for name in odd.files() if not name.endswith(".pdf"))
    assert not re.search(r"\bc\d+\b", text)
    assert not [value for own in odd.values.values() for value in own if repr(float(value))[:12] in text]


def test_another_process_writes_the_same_bytes_whatever_its_matplotlibrc(odd, tmp_path):
    (tmp_path / "matplotlibrc").write_text("font.size: 30\ntext.usetex: True\n")
    command = [sys.executable, "-c", "from podium.cli.main import main; main()", "report", "main", "-d", "again"]
    env = os.environ | {"SOURCE_DATE_EPOCH": "5", "PYTHONHASHSEED": "7"}
    done = subprocess.run([*command, "--from-export", odd.root / "export"], cwd=tmp_path, env=env, capture_output=True)
    assert done.returncode == 0, done.stderr
    assert b"Glyph" not in done.stderr
    assert {path.name: path.read_bytes() for path in (tmp_path / "again").iterdir()} == odd.files()


def volume_client():
    return VolumeClient(None, "contest", TransferPod(None, "contest", "contest"))


def agent_on(root):
    """Returns what stands in for `execute`, and runs the agent here."""

    async def execute(api, ns, pod, container, command, on_stdout, stdin):
        code = "import sys, pathlib, podium.store.agent as a; sys.exit(a.main(sys.argv[2:], pathlib.Path(sys.argv[1])))"
        sent = b"".join([chunk async for chunk in stdin])
        done = subprocess.run([sys.executable, "-c", code, root, *command[-2:]], input=sent, capture_output=True)
        on_stdout(done.stdout)
        return SimpleNamespace(succeeded=not done.returncode, stderr=done.stderr.decode(), message="")

    return execute


class StoredObjects:
    """Answers as the API server would, in another order than the export has."""

    default_namespace = "contest"

    def __init__(self, objects):
        self.objects = objects[::-1]

    async def get(self, resource, ns, name):
        return next(iter([raw async for raw in self.list(resource, ns) if raw["metadata"]["name"] == name]), None)

    async def list(self, resource, ns, fields=None):
        for raw in (raw for raw in self.objects if raw["kind"] == resource.kind):
            yield raw

    async def list_pages(self, resource, ns):
        yield {"items": [raw async for raw in self.list(resource, ns)]}


def test_the_cluster_gives_the_same_bytes_as_its_export(odd, tmp_path, monkeypatch):
    def giving(value):
        @asynccontextmanager
        async def opened(*arguments):
            yield value

        return opened

    monkeypatch.setattr("podium.kube.api.connect", giving(StoredObjects(odd.objects)))
    monkeypatch.setattr("podium.cli.report.from_cluster.open_volume", giving(volume_client()))
    monkeypatch.setattr("podium.kube.transfer.execute", agent_on(odd.volume))
    result = CliRunner().invoke(app, ["report", "main", "-d", str(tmp_path)], catch_exceptions=False)
    assert result.exit_code == 0, result.stderr
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == odd.files()


def test_the_agent_sends_only_cases_files_on_the_volume(tmp_path, monkeypatch):
    root, dest = tmp_path / "volume", tmp_path / "dest"
    sent = {"results/a/output/Cases.CSV", "results/b/output/private/cases.npz"}
    for name in (*sent, "results/a/output/scores.json", "results/a/cases.csv", "results/c/output/cases.csv"):
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(name)
    (root / "results/b/output/cases.csv").symlink_to(root / "results/a/cases.csv")
    monkeypatch.setattr("podium.kube.transfer.execute", agent_on(root))
    download = volume_client().download_cases
    assert asyncio.run(download(["results/a", "results/b", "results/gone"], dest, print)) == 2
    assert {path.read_text() for path in dest.rglob("*") if path.is_file()} == sent
    with pytest.raises(Failure, match="not on the volume"):
        asyncio.run(download(["../dest/results/a"], dest, print))


def test_digests_name_what_was_submitted_and_follow_hard_links(tmp_path, no_figures):
    export = Export(tmp_path)
    export.add("inline", dice=[0.9] * 12)
    upload = export.add("upload", spec={"source": {"upload": "a" * 64}}, dice=[0.8] * 12)
    image = export.add("image", spec={"source": {"image": "example.org/model:1"}}, dice=[0.7] * 12)
    found = {"repository": "example.org/model", "digest": "sha256:b", "architecture": "amd64", "size": 1}
    image["status"]["image"] = found | {"command": []}
    (export.volume / "results/a-first").hardlink_to(cases := export.output(upload) / "cases.csv")
    page, _ = export.report()
    with tarfile.open(tmp_path / "export" / VOLUME) as archive:
        assert archive.getmember(cases.relative_to(export.volume).as_posix()).islnk()
    digests, sha256 = json.loads(export.text("digests.json")), hashlib.sha256(cases.read_bytes()).hexdigest()
    inline = hashlib.sha256(b'{"answer.txt": "3"}').hexdigest()
    submitted = [{"inlineFiles": inline}, {"file": "a" * 64}, {"image": "example.org/model@sha256:b"}]
    assert [entry["submitted"] for entry in digests["entries"]] == submitted
    assert digests["entries"][1]["runs"][0]["cases"] == {"cases.csv": sha256}
    assert all(each in page for each in (inline, sha256, digests["request"], "digits-abc", "5" * 64, "6" * 64))


def test_a_rerun_on_entries_without_cases_leaves_no_stale_part(tmp_path):
    export = Export(tmp_path, {key: PRIVATE[key] for key in ("columns", "sortBy")})
    export.fill("ab", ("dice", "private_dice"))
    assert "paired-tests.pdf" in (export.report() and export.files())
    for file in list(export.volume.rglob("cases.csv")):
        file.unlink()
    page, stderr = export.report()
    figures = {f"{name}.{ending}" for name in ("scores", "public-private") for ending in ("svg", "pdf")}
    assert set(export.files()) == {"report.html", "board.csv", "board.tex", "methods.txt", "digests.json", *figures}
    for note in ("uses the default: 95%", "no entry has a score for each case"):
        assert note in page and note in stderr
    assert "There are no paired tests, because" in page and "Settled" not in page
    assert export.text("methods.txt").count("No confidence intervals were computed.") == 1
    assert not re.search("bootstrap|Holm|median", export.text("methods.txt"))


def test_a_status_with_no_digests_or_folders_is_reported(tmp_path, no_figures):
    export = Export(tmp_path, state=None)
    status = export.add("a", scores={"dice": 0.5})["status"]
    del status["scoredRevision"]
    for key in ("digests", "images", "results"):
        del status["runs"][0][key]
    page, _ = export.report()
    assert all(each in page for each in ("is not Settled:", "Revision: not recorded", "0.5000"))


@pytest.mark.parametrize("limit", ["podium.rules.case_results.MAX_ENTRIES", "podium.analysis.files.MAX_VALUES"])
def test_a_board_that_is_too_large_to_analyse_is_still_reported(tmp_path, no_figures, monkeypatch, limit):
    export = Export(tmp_path)
    export.fill("abc")
    monkeypatch.setattr(limit, 2)
    page, stderr = export.report()
    assert "for its cases to be analysed" in page and "for its cases to be analysed" in stderr
    assert len(export.table("board.csv")) == 3


def test_a_long_board_shows_its_top_in_figures_and_all_in_tables(tmp_path):
    export = Export(tmp_path)
    export.fill([f"team-{index}" for index in range(35)], cases=12)
    page, _ = export.report("--top", "3")
    assert "The top 30 of 35" in export.text("ranks.svg")
    assert (export.text("board.tex").count("team-"), len(export.table("paired-tests.csv"))) == (35, 3)
    assert "no separate public order" in page


def _file_in_place(export):
    export.out.write_text("mine")


def _own_file(export):
    export.out.mkdir()
    (export.out / "board.csv").write_text("mine")


def _last_run(**changes):
    return lambda export: export.objects[-1]["status"]["runs"][0].update(changes)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (_file_in_place, "is a file"),
        (_own_file, "no part of a report: board.csv"),
        (lambda export: export.objects.pop(), "Nothing is ranked in main"),
        (lambda export: export.objects[1]["spec"].pop("leaderboard"), "main has no leaderboard"),
        (lambda export: export.objects[1]["metadata"].update(name="final"), "no Phase main in .* It has: final"),
        (_last_run(scores={"other": 1}, scoresTruncated=True), "is withheld.*podium rescore entry-2"),
        (_last_run(results="results/../../elsewhere"), "not on the volume"),
    ],
)
def test_errors_are_one_line_and_write_nothing(tmp_path, change, message):
    export = Export(tmp_path)
    export.fill("a")
    change(export)
    result = export.run()
    assert result.exit_code == 1
    assert re.fullmatch(f"Error: .*{message}.*\n", result.stderr)
    assert not (export.out / "report.html").exists()


@pytest.mark.parametrize("options", [("--top", "1"), ("-n", "contest")])
def test_options_that_could_do_nothing_are_refused(tmp_path, options):
    assert Export(tmp_path).run(*options).exit_code == 2
