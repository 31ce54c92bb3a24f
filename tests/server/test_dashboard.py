"""In a real browser."""

import shutil
import threading
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.server.serving import TOKEN, WAITS_FOR_GO, Server
from tests.support.home import wait_for

pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
expect.set_options(timeout=30_000)
PHONE = {"width": 360, "height": 740}


@pytest.fixture(scope="module")
def chromium():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        yield browser
        browser.close()


@pytest.fixture
def page(chromium):
    """Fails the test on a script error or anything that the page's own policy blocks."""
    with chromium.new_context() as context:
        opened, complaints = context.new_page(), []
        opened.on("pageerror", lambda error: complaints.append(error))
        opened.on("console", lambda line: "Policy" in line.text and complaints.append(line.text))
        yield opened
    assert not complaints


def visit(page, server, path=""):
    page.goto(f"{server.url}/signin?token={TOKEN}")
    page.goto(f"{server.url}/{path}")


def press(page, name):
    page.get_by_role("button", name=name).click()


def assert_fits_a_phone(page):
    page.set_viewport_size(PHONE)
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"], page.url
    clipped = "cards => cards.filter(c => c.scrollWidth > c.clientWidth).map(c => c.id)"
    assert not page.locator(".card").evaluate_all(clipped), page.url


def test_signing_in_and_out_by_keyboard(page, server):
    page.goto(server.url)
    page.get_by_label("Token").press_sequentially(f"{TOKEN}\n")
    expect(page.locator("h1")).to_have_text("Chords")
    page.get_by_role("button", name="Sign out").press("Enter")
    expect(page.locator("h1")).to_have_text("Sign in")


def test_a_run_is_started_watched_and_stopped_with_buttons(page, server):
    server.home.chord("watch/me #1", WAITS_FOR_GO + "time.sleep(600)", when=None)
    visit(page, server)
    page.get_by_role("link", name="watch/me #1").click()
    press(page, "Run now")
    expect(page.locator("#output")).to_contain_text("waiting")
    server.home.write("watch/go")
    expect(page.locator("#output")).to_contain_text("went")
    press(page, "Stop")
    expect(page.locator("h1")).to_contain_text("Failed")
    page.get_by_role("link", name="watch/me #1").click()
    press(page, "Pause")
    expect(page.locator("h1")).to_contain_text("Paused")
    press(page, "Resume")
    expect(page.locator("h1")).to_contain_text("Failing")


def test_the_chord_page_shows_its_rule_calendar_and_family(page, server):
    server.home.chord("payday", when="now.isClosestBankDay(25) and now.hour == 9")
    server.home.chord("slips", when=None, after="payday")
    server.run_when(server.trigger("payday"), "success")
    visit(page, server, "chords/payday")

    def day(date):
        return page.locator(f"td:has(time[datetime='{date}'])")

    expect(page.locator(".lead")).to_contain_text("isClosestBankDay(25)")
    expect(day("2026-12-21").locator(".success")).to_have_text("1")
    expect(page.locator("td:has(.coming) time")).to_have_text(["23"])
    expect(day("2026-12-25")).to_contain_text("Christmas Day")
    expect(page.locator("#durations rect")).to_have_count(1)
    page.locator("#about").get_by_role("link", name="slips").click()
    expect(page.locator("#about")).to_contain_text("Followspayday")
    assert_fits_a_phone(page)


def test_a_dense_schedule_fills_the_calendar_and_the_timeline(page, server):
    server.home.chord("dense", when=None, schedule="* * * * 1 *")
    server.home.chord("nightly", when=None, schedule="every day at 3am")
    visit(page, server, "chords/dense")
    expect(page.locator(".chip.coming")).to_have_text(["1k+"] * 17)
    server.run_when(server.trigger("nightly"), "success")
    page.goto(f"{server.url}/timeline?q=nightly")
    expect(page.locator("rect title")).to_have_text(
        ["Succeeded · Today, 10:00 to 10:15", "Coming · Tomorrow, 03:00 to 03:15"]
    )
    assert_fits_a_phone(page)


def test_the_run_page_shows_everything_as_text(page, server, hooks):
    name, markup = "<img src=x>" + "long" * 30, "<b>bold</b>"
    body = f"print({markup!r})\nassert core.run.attempt > 1, {markup!r}\nreturn {markup!r}"
    server.home.chord(name, body, when=None, retries=1, retryDelay=0, webhook=hooks.url)
    run_id = server.trigger(name)
    wait_for(lambda: hooks.requests)
    server.home.sql("UPDATE runs SET worker = 'nas' WHERE id = ?", run_id)
    visit(page, server, f"runs/{run_id}")
    for part in ("#output", "#traceback", "#summary"):
        expect(page.locator(part)).to_contain_text(markup)
    expect(page.locator("#summary")).to_contain_text("Workernas")
    page.locator(".runs a").last.click()
    server.home.sql("UPDATE runs SET due = due - 86400 * 400 WHERE id = ?", run_id)
    expect(page.locator("#values")).to_contain_text(markup)
    expect(page.locator(".messages")).to_contain_text("Sent")
    for path in (f"runs/{run_id}", f"chords/{name}", "?q=<img", "timeline?q=<img"):
        page.goto(f"{server.url}/{path}")
        expect(page.locator("main")).to_contain_text(name)
        assert page.locator("main img, main pre b").count() == 0
        assert_fits_a_phone(page)


def test_an_open_page_does_not_keep_importing_a_chord(server):
    top = "open('imports', 'a').write('x')"
    server.home.chord("curious", when="bool(os.getpid())", top=top, schedule="0 15 * * *")
    wait_for(lambda: "Today, 15:00" in server.get("/?q=curious").text)
    imports = server.home.read("imports")
    for _ in range(3):
        assert "Today, 15:00" in server.get("/?q=curious").text
    assert server.home.read("imports") == imports


def test_from_no_chords_to_a_thousand_without_a_reload(page, home):
    server = Server(home)
    visit(page, server)
    expect(page.locator("main")).to_contain_text("No chords yet")
    assert_fits_a_phone(page)
    for number in range(999):
        home.chord(f"c{number:03}", when=None)
    home.write("zzz.py", "def shouldRun(now:")
    expect(page.locator(".lead")).to_have_text("1 of 1,000 needs attention.")
    expect(page.locator(".name a").first).to_have_text("zzz")
    page.get_by_role("link", name="Next").click()
    expect(page.locator(".name a").first).to_have_text("c049")
    page.wait_for_load_state()
    page.keyboard.type("/C99")
    expect(page.locator(".name a")).to_have_text([f"c99{digit}" for digit in range(9)])
    server.stop()
    expect(page.locator("#offline")).to_be_visible()


def test_it_is_dark_with_the_system_or_on_request(page, server):
    def is_dark():
        colour = page.evaluate("getComputedStyle(document.body).backgroundColor")
        return int(colour[4:].partition(",")[0]) < 128

    page.emulate_media(color_scheme="dark")
    visit(page, server)
    assert is_dark()
    press(page, "Light or dark")
    page.reload()
    assert not is_dark()


@pytest.mark.parametrize("strips", [True, False])
def test_it_works_behind_a_proxy_under_a_prefix(page, home, strips):
    home.chord("deep/down", "print('hello')", when=None)
    server, prefix, asked = Server(home, *([] if strips else ["--prefix", "/a/b/"])), "/a/b", []

    class Proxy(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            upstream = HTTPConnection(server.url.split("/")[2])
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            path = self.path.removeprefix(prefix) if strips else self.path
            upstream.request(self.command, path, body, dict(self.headers))
            answer = upstream.getresponse()
            self.send_response_only(answer.status)
            for header in answer.getheaders():
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(answer.read())
            upstream.close()

        do_POST = do_GET

    with ThreadingHTTPServer(("127.0.0.1", 0), Proxy) as proxy:
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        page.goto(f"http://127.0.0.1:{proxy.server_port}{prefix}/signin?token={TOKEN}")
        page.get_by_role("link", name="deep/down").click()
        press(page, "Run now")
        expect(page.locator("#output")).to_contain_text("hello")
        page.get_by_role("link", name="Timeline").click()
        expect(page.locator("h1")).to_have_text("Timeline")
        proxy.shutdown()
    assert all(path.startswith(f"{prefix}/") for path in asked)
    assert [cookie["path"] for cookie in page.context.cookies()] == [prefix]
