import sys

import pytest

from ocarina import notify
from ocarina.model.errors import OcarinaError
from tests.support.http import free_port
from tests.support.smtp import smtp_server

PUSHOVER = {"token": "t", "user": "u"}
EMAIL = {"server": "localhost", "from": "me@example.org"}
PUSH, MAIL, HOOK = ("pushover", ""), ("email", "a@x.org"), ("webhook", "https://x.org/h?a=1,2")


@pytest.mark.parametrize(
    ("written", "routes"),
    [
        ("pushover,email:a@x.org, webhook:https://x.org/h?a=1,2", [PUSH, MAIL, HOOK]),
        ("\r\nWebhook: https://x.org/h?a=1,2,\r\nEMAIL: a@x.org Pushover,", [HOOK, MAIL, PUSH]),
        ("email:a@x.org, b@x.org, pushover", [("email", "a@x.org, b@x.org"), PUSH]),
        (
            "ntfy://h/t?tags=a,b,tgram://k",
            [("apprise", "ntfy://h/t?tags=a,b"), ("apprise", "tgram://k")],
        ),
        ("pushover pushover", [PUSH]),
    ],
)
def test_entries_are_split_where_the_next_begins(start, written, routes):
    run = start(alerts={"to": written}, pushover=PUSHOVER, email=EMAIL)
    assert notify.alert_routes(run.settings) == routes


@pytest.mark.parametrize(
    ("sections", "routes"),
    [
        ({"pushover": PUSHOVER, "email": EMAIL}, [PUSH]),
        ({"pushover": {"token": "t"}, "email": EMAIL}, [("email", "me@example.org")]),
        ({}, []),
    ],
)
def test_the_default_is_pushover_and_then_mail(start, sections, routes):
    assert notify.alert_routes(start(**sections).settings) == routes


@pytest.mark.parametrize(
    ("written", "words"),
    [
        ("pushver", "'pushver' cannot be understood"),
        ("a@x.org", "email:ADDRESS"),
        ("email:ann", "not a mail address"),
        ("https://x.org/secret", "put webhook: before"),
        ("webhook:x.org/secret", "https://"),
        ("tgram://secret, pushver", "cannot be understood"),
        ("tgram://secret, pushover", "entry 2 needs pushover. Set [pushover] token"),
    ],
)
def test_a_bad_entry_is_explained_without_its_secret(start, written, words):
    with pytest.raises(OcarinaError) as raised:
        notify.alert_routes(start(alerts={"to": written}).settings)
    assert words in str(raised.value) and "secret" not in str(raised.value)


def test_a_missing_extra_is_named(start, monkeypatch):
    monkeypatch.setitem(sys.modules, "apprise", None)
    with pytest.raises(OcarinaError, match=r"install.*apprise"):
        notify.alert_routes(start(alerts={"to": "tgram://k"}).settings)


def test_an_alert_of_one_huge_line_is_cut_for_every_channel():
    routes = [notify.Route(*route) for route in (PUSH, MAIL, HOOK, ("apprise", "tgram://k"))]
    for message in notify.alert_messages(routes, "Failed", "cause\n" + "x" * 20_000_000, 0):
        assert "Failed\ncause\nxxx" in notify.describe(message)
        assert len(str(message.payload)) < 101_000


def test_the_check_tries_each_channel_once_and_explains_each_failure(start, web):
    with smtp_server() as relay:
        chosen = start(
            alerts={"to": f"webhook:{web.url}, email:a@example.org"},
            email=relay.settings,
            pushover={"token": "t", "url": web.url},
            graphite={"server": "127.0.0.1", "port": free_port()},
        ).settings
        messages = notify.test_messages(chosen, 1)
        hook, mail, push, point = (notify.deliver([each], chosen)[0] for each in messages)
    assert (hook, mail, len(web.requests), len(relay.mails)) == (None, None, 1, 1)
    assert "Set [pushover] user" in str(push)
    assert "[graphite] server" in str(point)
