import os
import pty
import re
import socket
import stat
from contextlib import ExitStack, suppress

import pytest
import requests
from hypothesis import given, settings
from hypothesis import strategies as st
from starlette.exceptions import HTTPException

from ocarina.server import app
from ocarina.server.incoming import allowed_webhook
from tests.server.serving import ANONYMOUS, TOKEN, Server
from tests.support.home import wait_for

ROUTES = [*(("GET", path) for path in app._GET), *(("POST", path) for path in app._POST)]


@pytest.fixture
def browser(server):
    """Has the cookie, and not the token."""
    with requests.Session() as client:
        client.trust_env = False
        assert client.get(f"{server.url}/signin?token={TOKEN}").ok
        yield client


@pytest.mark.parametrize("header", [None, "Bearer", "Bearer wrong", "Bearer é", f"Basic {TOKEN}"])
def test_every_route_but_healthz_needs_the_token(server, header):
    for method, path in ROUTES:
        url = server.url + re.sub(r"\{.*\}", "1", path)
        answer = server.client.request(method, url, headers={"Authorization": header})
        assert answer.status_code == 401, path
    assert server.get("/healthz", headers={"Authorization": header}).status_code == 200


def test_a_wrong_token_signs_nobody_in(server):
    answer = server.get("/signin?token=wrong", headers=ANONYMOUS)
    assert (answer.status_code, list(answer.cookies)) == (401, [])


def test_a_made_token_is_private_kept_and_shown_only_on_a_terminal(home):
    server = Server(home, token=None)
    file = home.path / "var" / "token"
    token = file.read_text().strip()
    assert len(token) > 40 and stat.S_IMODE(file.stat().st_mode) == 0o600
    assert server.url.startswith("http://127.0.0.1:")
    assert server.get(f"/signin?token={token}").ok
    server.stop()
    assert token not in server.log

    screen, terminal = pty.openpty()
    home.start("serve", "--port", 0, stdout=terminal)
    os.close(terminal)
    with open(screen) as shown:
        link = next(line for line in shown if "signin" in line).split()[-1]
        assert link.endswith(token)
        assert "No chords yet" in server.client.get(link).text


def test_public_metrics_opens_that_route_alone(home):
    home.configure(server={"public_metrics": "yes"})
    server = Server(home)
    assert "ocarina_last_tick" in server.get("/metrics", headers=ANONYMOUS).text
    assert server.get("/hs", headers=ANONYMOUS).status_code == 401


def test_a_cookie_changes_things_only_through_our_own_forms(server, browser):
    server.home.chord("guarded", when=None)
    page = f"{server.url}/chords/guarded"
    form = {"action": "run", "key": re.search(r'"key" value="(\w+)"', browser.get(page).text)[1]}
    assert browser.post(page, data={"action": "run"}).status_code == 403
    assert browser.post(page, data=form, headers={"Sec-Fetch-Site": "same-site"}).status_code == 403
    assert browser.post(f"{server.url}/api/chords/guarded/run").status_code == 401
    assert server.home.outcomes("guarded") == []
    assert "/runs/" in browser.post(page, data=form).url
    assert TOKEN not in str(browser.cookies)


@pytest.mark.parametrize("is_chunked", [False, True])
def test_a_body_over_a_mebibyte_is_refused(server, is_chunked):
    server.home.chord("fed", "return len(core.run.input)", when=None)

    def send(size):
        body = b'{"input": "' + b"x" * (size - 13) + b'"}'
        return server.post("/api/chords/fed/run", data=iter([body]) if is_chunked else body)

    refused = send(2**20 + 1)
    assert refused.status_code == 413 and "1 MiB" in refused.text
    assert server.run_when(send(2**20).json()["id"], "success")["result"] == 2**20 - 13


def test_the_thousand_and_first_waiting_trigger_is_refused(home):
    home.chord("stuck", "time.sleep(600)", when=None)
    server = Server(home)
    server.run_when(server.trigger("stuck"), "running")
    columns = "chord, origin, due, first_due, wall, attempt, day, queued, not_before"
    home.sql(
        "WITH RECURSIVE n(i) AS (SELECT 1 UNION SELECT i + 1 FROM n WHERE i < 999) "
        f"INSERT INTO runs (outcome, {columns}) SELECT 'waiting', {columns} FROM runs, n"
    )
    url, key = "/api/chords/stuck/run", {"Idempotency-Key": "last"}
    accepted, refused = server.post(url, headers=key), server.post(url)
    assert (accepted.status_code, refused.status_code) == (202, 429)
    assert "1,000" in refused.text and refused.headers["Retry-After"]
    assert server.post(url, headers=key).json() == accepted.json()


def test_open_connections_do_not_take_the_files_that_runs_need(home):
    few_files = "import resource; resource.setrlimit(resource.RLIMIT_NOFILE, (128, 128))"
    server = Server(home, "--grace", 0, prelude=few_files)
    address = ("127.0.0.1", int(server.url.rpartition(":")[2]))
    with ExitStack() as stack:
        clients = [stack.enter_context(socket.create_connection(address, 30)) for _ in range(150)]
        assert b"Too many connections" in clients[-1].recv(1000)
        home.chord("job")
        wait_for(lambda: home.outcomes("job") == ["success"])
    wait_for(lambda: healthy(server))
    assert "Too many open files" not in server.log


def healthy(server):
    with suppress(requests.ConnectionError):
        return server.get("/healthz").ok


def test_secrets_are_masked_in_pages_and_streams(home):
    home.write(".env", "KEY=very-secret-value")
    home.chord("leaky", "print(os.environ['KEY'])\nraise ValueError(os.environ['KEY'])", when=None)
    server = Server(home)
    streamed = server.post("/api/chords/leaky/run?wait=1").text
    wait_for(lambda: "ValueError" in server.get("/").text)
    for text in (streamed, *(server.get(path).text for path in ("/", "/runs/1", "/chords/leaky"))):
        assert "ValueError" in text and "very-secret-value" not in text


@pytest.mark.parametrize(
    ("url", "is_allowed"),
    [
        ("https://hooks.test/team", True),
        ("https://HOOKS.test/team/7?a=b", True),
        ("http://hooks.test/team", False),
        ("https://hooks.test/teams", False),
        ("https://hooks.test/team/../admin", False),
        ("https://hooks.test/team/%2e%2e/admin", False),
        ("https://hooks.test.other.test/team", False),
        ("https://hooks.test@other.test/team", False),
        ("https://hooks.test:8443/team", False),
        ("https://[hooks.test/team", False),
    ],
)
def test_a_callers_webhook_must_lie_at_or_below_a_listed_one(url, is_allowed):
    try:
        assert allowed_webhook(url, ["https://hooks.test/team"]) == url and is_allowed
    except HTTPException:
        assert not is_allowed


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.lists(st.sampled_from([*"/\\@:.#?%", "..", "%2f", "other.test", "team"]), max_size=6))
def test_an_allowed_webhook_is_sent_to_the_listed_place(parts):
    for start in ("https://hooks.test", "https://hooks.test/team"):
        try:
            url = allowed_webhook(start + "".join(parts), ["https://hooks.test/team"])
        except HTTPException:
            continue
        assert requests.Request("POST", url).prepare().url.startswith("https://hooks.test/team")
