"""Secrets stay out of what Ocarina stores and shows."""

import json
from urllib.parse import quote, quote_plus

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ocarina.model.masking import Mask
from ocarina.player.output import KEPT, Capture
from tests.support.smtp import smtp_server

SECRET = 'pä55 w"/&rd'


def without_quotes(spell):
    return lambda text: spell(text).removeprefix("b")[1:-1]


ESCAPES = [without_quotes(spell) for spell in (json.dumps, ascii, lambda text: repr(text.encode()))]


@pytest.mark.parametrize("spell", [str, quote, quote_plus, *ESCAPES])
def test_a_secret_is_hidden_in_each_spelling(spell):
    assert Mask(lambda: [SECRET]).text(f"a {spell(SECRET)} b") == "a *** b"


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("postgres://me:p@ss@db:5432/x", "postgres://me:***@db:5432/x"),
        ("redis://:pass@host", "redis://:***@host"),
        ("u=https%3A%2F%2Fme%3Apass%40host", "u=https%3A%2F%2Fme%3A***%40host"),
        ("https://host:8080/@me", "https://host:8080/@me"),
    ],
)
def test_passwords_in_urls_are_hidden(text, shown):
    assert Mask(set).text(text) == shown


@settings(derandomize=True, deadline=None)
@given(st.integers(-20, 20), st.integers(-20, 20), st.integers(1000, 70_000))
def test_no_cut_or_chunk_shows_a_part_of_a_secret(head_shift, tail_shift, chunk):
    secret = b"QRSTUVWXYZ"
    data = b"." * (KEPT + head_shift) + secret + b"." * 5000 + secret + b"." * (KEPT + tail_shift)
    capture = Capture(Mask(lambda: [secret.decode()]))
    for start in range(0, len(data), chunk):
        capture.add(data[start : start + chunk])
    assert not set(capture.text()) & set(secret.decode())


def test_a_long_secret_is_not_shown_in_part_by_an_error_or_a_lost_message(home):
    home.write(".env", "TOKEN=" + "sesame" * 30)
    home.chord("a", timeout={"env": "TOKEN"})
    home.chord("b", "core.report.sendMail('a@example.org', 'S', 'x' * 900 + os.environ['TOKEN'])")
    with smtp_server() as server:
        server.refusals["a@example.org"] = "550 No such user"
        home.configure(email=server.settings)
        told = home.tick(status=1).stderr + server.mails[0].text()
    assert "TOKEN" in told
    assert "No such user" in told
    assert "sesame" not in told


def test_output_errors_logs_and_alerts_are_masked_but_not_the_chords_own_data(home):
    home.write(".env", "TOKEN=sesame-open\nSHORT=visible")
    body = """
        token = os.environ["TOKEN"]
        print(token, os.environ["SHORT"])
        if core.run.name == "bad":
            raise ValueError(token)
        core.report.sendMail("a@example.org", "Own", token)
        return token
    """
    home.chord("bad", body)
    home.chord("good", body)
    with smtp_server() as server:
        home.configure(email=server.settings)
        done = home.tick(status=1)
    bad, good = home.history()
    own, alert = sorted(server.mails, key=lambda mail: mail.message["Subject"])
    assert (done.stdout, good["result"], own.text()) == (
        "*** visible\n",
        "sesame-open",
        "sesame-open",
    )
    assert "ValueError: ***" in alert.text()
    assert "sesame" not in json.dumps(bad) + alert.text() + done.stderr
    assert "sesame" not in home.run("run", "bad", "--debug", status=1).stderr
