"""Watches and cancels a running Submission in Chromium."""

import pytest
from playwright.sync_api import expect

from tests.unit.site.statuses import YESTERDAY, add, run, save, scored

FOLDER = "results/uid/pod"
RUNNING = run(reason="Running", state="Running", results=FOLDER, pod="pod", job="job")
STARTED = {"startTime": YESTERDAY.isoformat()}
TOP_OF_LINE = """(log, words) => {
  const range = document.createRange(), text = log.firstChild.firstChild, at = text.data.indexOf(words);
  range.setStart(text, at); range.setEnd(text, at + words.length);
  return Math.round(range.getBoundingClientRect().top - log.getBoundingClientRect().top);
}"""


def write_log(site, lines, last=""):
    text = "".join(f"\x1b[33mwarning {number}.\x1b[0m {'long ' * 60}\n" for number in range(lines))
    save(site, FOLDER, {"logs/ingestion.stderr": text + last})


@pytest.fixture
def page(site, open_page):
    site.phase("main", quota={"total": 3})
    site.participant("red")
    add(site, "red-1", RUNNING, status=STARTED)
    write_log(site, 60)
    page = open_page("red", timezone_id="Asia/Tokyo")
    page.goto("/submissions/red-1")
    return page


def test_a_log_wraps_and_follows_its_end(site, page):
    log = page.locator(".log")
    write_log(site, 120, "ValueError")
    add(site, "red-1", run(reason="IngestionFailed", results=FOLDER))
    expect(page.get_by_role("status")).to_contain_text("Code crashed")
    for _ in ("while live", "after a reload"):
        assert 0 < log.evaluate(TOP_OF_LINE, "ValueError") < log.bounding_box()["height"]
        assert log.evaluate("log => log.scrollWidth <= log.clientWidth") and "[33m" not in log.inner_text()
        page.reload()


def test_an_update_keeps_scroll_selection_and_focus(site, page):
    log = page.locator(".log")
    log.focus()
    log.evaluate("""log => {
      log.scrollTop = -600;
      getSelection().setBaseAndExtent(log.firstChild.firstChild, 0, log.firstChild.firstChild, 9);
    }""")
    before = log.evaluate(TOP_OF_LINE, "warning 40.")
    write_log(site, 80)
    save(site, FOLDER, {"logs/ingestion.stdout": "new", "detailed_results.html": "curve"})
    expect(page.locator("#runs")).to_contain_text("warning 79.")
    expect(page.locator("iframe")).to_be_visible()
    log = page.locator(".log").last
    assert abs(log.evaluate(TOP_OF_LINE, "warning 40.") - before) <= 1
    assert page.evaluate("getSelection().toString()") == "warning 0"
    expect(log).to_be_focused()


def test_the_page_says_when_it_is_offline_or_signed_out(site, page):
    notice = page.get_by_role("alert")
    page.context.set_offline(True)
    expect(notice).to_contain_text("cannot be reached")
    page.context.set_offline(False)
    expect(notice).to_be_hidden()
    page.context.clear_cookies()
    expect(notice).to_contain_text("you are signed out")


def test_the_list_updates_and_shows_local_times(site, page):
    page.goto("/submissions")
    scored(site, "red-1", 0.875), scored(site, "red-2", 0.5)
    expect(page.locator("#entry-red-1")).to_contain_text("acc 0.8750")
    expect(page.locator("#entries time")).to_contain_text(["GMT+9", "GMT+9"])


def test_cancelling_asks_first_and_again_once_it_would_cost_quota(site, page):
    def is_cancelled():
        return site.cache.submission("red-1").submission.spec.cancel

    add(site, "red-1", run(reason="WaitingForSlot", state="Queued"))
    page.get_by_role("link", name="Cancel").click()
    expect(page.locator("main")).to_contain_text("it will cost no quota")
    add(site, "red-1", RUNNING, status=STARTED)
    page.get_by_role("button", name="Cancel it").click()
    expect(page.locator("main")).to_contain_text("still counts in your quota")
    assert not is_cancelled()
    page.get_by_role("button", name="Cancel it").click()
    page.wait_for_url("**/submissions/red-1")
    assert is_cancelled()
