"""Tests `podium export --site` on a site that is being served. A local process stands in for the one in its pod."""

import asyncio
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect
from starlette.responses import Response
from typer.testing import CliRunner

from podium.api.public import public_key
from podium.api.sources import Source
from podium.cli.main import app
from podium.cli.static_site import visitor
from podium.cli.static_site.addresses import on_site
from podium.cli.static_site.names import Names
from podium.kube import api as kube_api
from podium.kube.execute import Exit
from podium.site import boards, context
from tests.archives import dead_links, everything, files
from tests.unit.site.serving import serving
from tests.unit.site.statuses import TOMORROW, YESTERDAY, add, run, save, scored

PRIVATE = {"sortBy": "private_acc", "columns": [{"name": "acc"}, {"name": "private_acc"}]}
SCRIPT = "<script>document.documentElement.id = 'ran'</script>"
PICTURE = f'<svg xmlns="http://www.w3.org/2000/svg" width="40" height="20" viewBox="0 0 4 2">{SCRIPT}</svg>'
READY = {"conditions": [{"type": "Ready", "status": "True"}]}


async def execute_here(api, ns, pod, container, command, on_stdout, stdin):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), asyncio.subprocess.PIPE)
    process = await asyncio.create_subprocess_exec(sys.executable, *command[1:], **pipes)

    async def write():
        async for line in stdin:
            process.stdin.write(line)

    writer = asyncio.create_task(write())
    while data := await process.stdout.read(1000):
        on_stdout(data)
    writer.cancel()
    return Exit(await process.wait() == 0, "It ended.", (await process.stderr.read()).decode())


@pytest.fixture
def site(api, tmp_path):
    """A site whose `intercept` is called with each path, and may return a response to send in place of the site's."""

    def wrap(app):
        async def intercepted(scope, receive, send):
            await (("path" in scope and running.intercept(scope["path"])) or app)(scope, receive, send)

        return intercepted

    with serving(api, tmp_path, wrap) as running:
        running.intercept = lambda path: None
        running.pods = [{"metadata": {"name": "site", "creationTimestamp": ""}, "status": READY}]
        running.competition(site={})
        yield running


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def export(site, api, out, monkeypatch):
    """A function that runs the command, and returns what it told the user."""

    async def pods(*_):
        for pod in site.pods:
            yield pod

    @asynccontextmanager
    async def connect(_):
        yield SimpleNamespace(get=api.get, list=pods, default_namespace="contest")

    def exported(*more, status=0):
        arguments = ["export", "digits", "--site", str(out), *more]
        with ThreadPoolExecutor(1) as thread:  # Playwright has an event loop in this one
            result = thread.submit(CliRunner().invoke, app, arguments, catch_exceptions=False).result()
        assert (result.exit_code, result.stdout) == (status, "" if status else f"{out}\n"), result.output
        assert status or dead_links(out) == []
        return result.stderr

    monkeypatch.setattr(kube_api, "connect", connect)
    monkeypatch.setattr(visitor, "execute", execute_here)
    monkeypatch.setattr(visitor, "PORT", urlsplit(site.url).port)
    return exported


def mounted(site, contents):
    source = {"files": {"file": str(sorted(contents))}}
    save(site, public_key(Source.model_validate(source)), contents)
    return source


def with_media(site, name, file, text, scores=None):
    folder, path = f"results/uid-{name}/pod", f"output/media/{file}"
    add(site, name, run(scores=scores or {"acc": 1}, results=folder, media={"image": f"{folder}/{path}"}))
    save(site, folder, {path: text, "logs/scoring.stdout": "A LOG"})


def test_every_board_and_page_of_rows_opens_from_files_with_no_control_left(site, export, out, browser):
    news = [{"time": YESTERDAY, "title": "Winners"}, {"time": TOMORROW, "title": "NOT YET"}]
    site.competition(site={}, terms="Be fair.", announcements=news)
    site.phase("final", leaderboard=PRIVATE, endTime=YESTERDAY + timedelta(hours=12))
    for number in range(1, 202):
        scores = {"acc": number, "private_acc": -number}
        add(site, f"team{number}-{number}", run("final", scores=scores), phase="final")
    add(site, "red-1", run("a", scores={"acc": 1}), run(scores={"acc": 1}), participant="<b>red</b>")
    export()
    assert "NOT YET" not in everything(out)
    assert not [word for word in ("<form", "<script", "Sign in", "Register", "Submit<") if word in everything(out)]
    assert len((out / "leaderboard/final-public.csv").read_text().splitlines()) == 202

    page, requests = browser.new_page(), []
    page.on("request", lambda request: requests.append(request.url))
    page.goto((out / "index.html").as_uri())
    for link, text in (
        ("Terms", "Be fair."),
        ("News", "Winners"),
        ("Leaderboard", "<b>red</b>"),
        ("a", "<b>red</b>"),
        ("final", "1\N{EN DASH}100 of 201"),
        ("Page 3", "team201"),
        ("Public scores", "team201"),
        ("Next", "101\N{EN DASH}200 of 201"),
        ("Private scores", "Private scores decide this order"),
    ):
        page.get_by_role("link", name=link, exact=True).click()
        expect(page.locator("main")).to_contain_text(text)
        expect(page.locator("#archive")).to_contain_text("An archive, as of")
    expect(page.locator("thead a")).to_have_count(0)
    assert all(url.startswith(out.as_uri()) for url in requests)
    page.close()


def test_it_holds_nothing_that_a_visitor_may_not_see_and_says_what_it_lacks(site, export, out):
    site.competition(site={"anonymous": True})
    downloads = [
        {"title": "Kit", "source": mounted(site, {"kit.txt": "THE KIT"})},
        {"title": "Paper", "url": "https://example.org/paper"},
    ]
    site.phase("main", leaderboard=PRIVATE, endTime=TOMORROW, downloads=downloads)
    site.phase("blind", feedback={"scores": "AfterEnd"}, endTime=TOMORROW)
    with_media(site, "realname-1", "image.png", "a picture", {"acc": 0.25, "private_acc": 0.4862})
    scored(site, "realname-2", 0.7319, phase="blind")
    log = site.participant("boss").get("/api/v1/submissions/realname-1/logs").json()[0]["url"]
    site.competition(site={"anonymous": True}, registration="Open", description=f"[A log]({log}) [Join](/register)")
    told, text = export(), everything(out)
    secrets = "realname", "0.486", "0.73", "THE KIT", "A LOG", "anyone.", "/results/"
    assert [secret for secret in secrets if secret in text] == []
    assert all(shown in text for shown in ("0.25", "a picture", "A log Join", 'href="https://example.org/paper"'))
    assert "Kit <span" in text and "needed an account" in text
    assert 'the download "Kit" of Phase main, which needs an account' in told and "Paper" not in told
    assert "the private scores of Phase main" in told and "the scores of Phase blind" in told
    assert "Warning: Phase main is still open" in told


def test_users_files_show_and_none_runs_a_script(site, export, out, browser):
    contents = {
        "report/Plot.html": f'<h1>Plot</h1>{SCRIPT}<img src="fig.svg" onload="alert(1)"><a href="../feed.xml">x</a>',
        "report/fig.svg": PICTURE,
        "feed.xml": PICTURE,
        "data set.zip": "zip",
    }
    overview = "[r](report/Plot.html) [d](<data set.zip>) ![Lost figure](lost.png) [t](terms.html)"
    pages = [{"name": "overview", "content": overview}, {"name": "terms", "content": "Be fair."}]
    site.competition(site={}, pages=pages, assets=mounted(site, contents), logo=mounted(site, {"logo.svg": PICTURE}))
    site.phase("main")
    with_media(site, "red-1", "image.svg", PICTURE)
    with_media(site, "blue-2", "image.html", SCRIPT)
    told = export()
    assert "scripts and style sheets of /assets/report/Plot.html" in told
    assert "/assets/lost.png, which / links to" in told and "/assets/feed.xml is assets/feed-xml." in told
    assert (out / "assets/data-set.zip").read_text() == "zip"
    assert "Lost figure" in (out / "index.html").read_text()

    page = browser.new_page()
    active = [name for name in files(out) if name.endswith((".html", ".svg", ".xml"))]
    assert {"assets/Plot.html", "assets/logo.svg", "media/image.svg", "media/image.html"} < set(active)
    for name in active:
        page.goto((out / name).as_uri())
        assert page.evaluate("[document.documentElement.id, document.querySelector('script, [onload]')]") == ["", None]
    page.goto((out / "assets/Plot.html").as_uri())
    assert page.locator("img").evaluate("image => [image.naturalWidth, image.naturalHeight]") == [40, 20]
    page.close()


def test_media_whose_links_expire_meanwhile_get_new_ones(site, export, out, monkeypatch):
    class Later(datetime):
        @classmethod
        def now(cls, tz=None):
            return datetime.now(UTC) + timedelta(hours=2)

    def pass_time(path):
        if path.startswith("/results/"):
            for module in (context, boards):
                monkeypatch.setattr(module, "datetime", Later)

    site.phase("main")
    with_media(site, "red-1", "image.png", "a picture")
    site.intercept = pass_time
    assert "Left out" not in export()
    assert (out / "media/image.png").read_text() == "a picture"


def test_it_asks_again_when_told_to_wait(site, export, out):
    refusals = [Response(status_code=status, headers={"Retry-After": "0"}) for status in (429, 503)]
    site.intercept = lambda path: path == "/phases" and refusals and refusals.pop()
    export()
    assert not refusals and "<h1>Phases</h1>" in (out / "phases.html").read_text()


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (Response(status_code=500), "The site answered /phases with status 500"),
        (Response(status_code=429, headers={"Retry-After": "0"}), "with status 429"),
        (Response("half", headers={"Content-Length": "8"}), "The site stopped answering"),
    ],
)
def test_a_failure_leaves_the_folder_as_it_was(site, export, out, answer, message):
    site.intercept = lambda path: path == "/phases" and answer
    assert message in export(status=1)
    assert not out.exists()
    out.mkdir()
    export(status=1)
    assert list(out.iterdir()) == []


def test_it_refuses_a_site_that_visitors_cannot_open(site, export, out):
    site.pods[0]["status"] = {}
    assert "is not up" in export(status=1)
    site.competition(site={}, visibility="Draft")
    assert "is a draft" in export(status=1)
    site.competition()
    assert "has no site" in export("-d", str(out.with_name("backup")), status=1)
    assert not out.exists() and not out.with_name("backup").exists()


def test_it_refuses_a_folder_that_is_taken_but_not_one_that_a_killed_export_left(export, out):
    for backup in (out, out / "backup", out.parent):
        assert "separate folders" in export("-d", str(backup), status=1)
    out.touch()
    assert "is a file" in export(status=1)
    out.unlink()
    (out / ".unfinished/stale").mkdir(parents=True)
    export()
    assert [path.name for path in out.glob(".*")] == [".nojekyll"] and not (out / "stale").exists()
    assert "is not empty" in export(status=1)


def test_links_to_the_sites_own_host_are_the_archives():
    assert on_site("https://Contest.example/phases/?key=secret", host="contest.example") == on_site("/phases")
    assert on_site("https://other.example/phases", host="contest.example") is None


def test_names_are_plain_and_differ_by_more_than_case():
    names = Names()
    for path, media_type, expected in (
        ("Fig.PNG", "image/png", "Fig.png"),
        ("deep/fig.png", "image/png", "fig--2.png"),
        ("fig--2.png", "image/png", "fig-2.png"),
        ("..%2F..%2F<b>%5Cé.png", "image/png", "b-e.png"),
        ("con.txt", "text/plain", "con_.txt"),
        ("x.php.txt", "text/plain", "x-php.txt"),
        (".htaccess", "application/octet-stream", "htaccess.bin"),
        ("worker.js", "text/javascript", "worker-js.txt"),
        ("kit.tar.gz", "application/x-tar", "kit.tar.gz"),
        ("図" * 300 + ".pdf", "application/pdf", "file.pdf"),
    ):
        assert names.claim(on_site(f"/assets/{path}"), media_type) == f"assets/{expected}"
