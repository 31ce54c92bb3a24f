import socket
import subprocess
import sys
import threading

import pytest

from ocarina import notify
from ocarina.notify._channel import find_channel
from ocarina.runtime.core import report
from tests.support.http import dripping_server, eventually, http_server

ENDLESS_HEADER = b"HTTP/1.1 200 OK\r\nX: "
ENDLESS_BODY = b"HTTP/1.1 200 OK\r\nContent-Length: 99999\r\n\r\n"


@pytest.fixture
def hurry(monkeypatch):
    return lambda name, seconds: monkeypatch.setattr(
        find_channel(name), "seconds", lambda _: seconds
    )


def test_a_dripping_mail_server_is_hung_up_on(start, hurry):
    hurry("email", 2)
    with dripping_server(b"220 ") as server:
        run = start(email={"server": "127.0.0.1", "port": server.port, "from": "a@example.org"})
        report.sendMail("b@example.org", "s", "b")
        verdict, text = run.failure()
        eventually(lambda: server.left == server.came)
    assert verdict == "down"
    assert "did not answer within 2 s" in text


@pytest.mark.parametrize("opening", [ENDLESS_HEADER, ENDLESS_BODY])
def test_a_dripping_web_server_is_hung_up_on(start, hurry, opening):
    hurry("pushover", 2)
    with dripping_server(opening) as server:
        run = start(pushover={"token": "t", "user": "u", "url": server.url})
        report.sendNotification("a", "d", "e")
        assert run.failure()[0] == "down"
        eventually(lambda: server.left == server.came)


def test_apprise_is_ended_at_the_deadline(start, hurry):
    hurry("apprise", 3)
    with dripping_server(ENDLESS_HEADER) as server:
        route = notify.Route("apprise", f"json://127.0.0.1:{server.port}")
        (error,) = notify.deliver(notify.alert_messages([route], "t", "b", 0), start().settings)
        eventually(lambda: server.left == server.came)
    assert error.verdict == "down"


def test_a_look_up_that_ends_after_the_deadline_sends_nothing(start, monkeypatch):
    answered, look_up = threading.Event(), socket.getaddrinfo
    with http_server() as server:
        monkeypatch.setattr(socket, "getaddrinfo", lambda *a: answered.wait() and look_up(*a))
        message = notify.webhook_message(server.url, {}, 0, timeout=0.5)
        (error,) = notify.deliver([message], start().settings)
        answered.set()
        eventually(lambda: all(each.name != "ocarina-send" for each in threading.enumerate()))
    assert (error.verdict, server.requests) == ("down", [])


def test_a_look_up_that_never_ends_lets_the_process_exit(web):
    script = f"""
import socket, threading
from ocarina import notify
from ocarina.model.settings import Settings
socket.getaddrinfo = lambda *_: threading.Event().wait()
print(notify.deliver([notify.webhook_message("{web.url}", {{}}, 0, timeout=1)], Settings(".")))
"""
    output = subprocess.check_output([sys.executable, "-c", script], text=True, timeout=60)
    assert "did not answer" in output
