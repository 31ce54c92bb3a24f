import contextlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ocarina import notify
from ocarina.model.message import Message
from ocarina.notify import _mime
from ocarina.notify.email import endpoint
from ocarina.runtime.core import _mail, _text, report
from tests.support.http import free_port
from tests.support.smtp import Mail, certificate, smtp_server

pytestmark = pytest.mark.filterwarnings("ignore:Session.login_data")
LOGIN = ("ann", "p%ss#w;rd")


@pytest.fixture
def relay():
    with smtp_server() as server:
        yield server


@pytest.fixture
def sent(start, relay):
    def sent(*arguments):
        run = start(email=relay.settings)
        report.sendMail(*arguments)
        assert run.deliver() == [None]
        return relay.mails[-1]

    return sent


@pytest.fixture
def secured(start, tmp_path):
    """Queues a mail for a server that wants TLS and a login."""
    with contextlib.ExitStack() as stack:

        def secured(offered, login=LOGIN, host="127.0.0.1", trusted=True, **changes):
            tls, authority = certificate(tmp_path, host)
            server = stack.enter_context(smtp_server(offered, tls, login))
            variables = {"SSL_CERT_FILE": authority} if trusted else {}
            run = start(variables, email={**server.settings, **changes})
            report.sendMail("bo@example.org", "Hello", "there")
            return run, server

        yield secured


@pytest.mark.parametrize("security", ["starttls", "tls"])
@pytest.mark.parametrize("login", [LOGIN, ("åsa", "lösenord")])
def test_it_logs_in_over_tls(secured, security, login):
    run, server = secured(security, login)
    assert run.deliver() == [None]
    assert server.logins == [login]
    assert server.mails[0].text() == "there"


@pytest.mark.parametrize("security", ["starttls", "tls"])
@pytest.mark.parametrize("fault", [{"trusted": False}, {"host": "other.example.org"}])
def test_a_bad_certificate_gets_no_password(secured, security, fault):
    run, server = secured(security, **fault)
    verdict, text = run.failure()
    assert (verdict, server.logins, server.mails) == ("down", [], [])
    assert "certificate" in text


def test_a_server_without_starttls_gets_no_password(secured):
    run, server = secured("none")
    assert "STARTTLS" in run.failure()[1]
    assert server.logins == []


def test_a_password_without_security_is_refused_at_the_call(secured):
    with pytest.raises(RuntimeError, match="password in clear"):
        secured("none", security="none")


def test_a_wrong_password_is_named_and_not_shown(secured):
    verdict, text = secured("starttls", password="mistaken")[0].failure()
    assert verdict == "refused"
    assert "[email] username and password" in text and "mistaken" not in text


def test_tls_on_a_starttls_port_is_explained(secured):
    assert "[email] port and security" in secured("starttls", security="tls")[0].failure()[1]


@pytest.mark.parametrize(
    ("section", "expected"),
    [
        ({"server": "mail.example.org"}, ("mail.example.org", 587, "starttls")),
        ({"server": "mail.example.org", "port": 25}, ("mail.example.org", 25, "starttls")),
        ({"server": "mail.example.org:465"}, ("mail.example.org", 465, "tls")),
        ({"server": "mail.example.org", "security": "tls"}, ("mail.example.org", 465, "tls")),
        ({"server": "LocalHost"}, ("LocalHost", 25, "none")),
        ({"server": "::1"}, ("::1", 25, "none")),
        ({"server": "localhost", "password": "x"}, ("localhost", 587, "starttls")),
    ],
)
def test_port_and_security_follow_from_each_other(start, section, expected):
    assert endpoint(start(email=section).settings) == expected


@pytest.mark.parametrize(
    "recipients",
    [
        "a@example.org, b@example.org,",
        ["a@example.org", "Åsa <b@example.org>", "a@example.org"],
        '"Doe, A." <a@example.org>,b@example.org',
    ],
)
def test_recipients_may_be_text_or_a_list(sent, recipients):
    assert sent(recipients, "s", "b").recipients == ["a@example.org", "b@example.org"]


@pytest.mark.parametrize(
    "recipients", ["", [], "ann", "a@x.org b@x.org", "a@x.org;b@x.org", "a@x.org\nBcc: b@x.org"]
)
def test_a_bad_recipient_raises_at_once(start, recipients):
    start(rehearsal=True)
    with pytest.raises(ValueError, match="address"):
        report.sendMail(recipients, "s", "b")


def test_a_body_without_tags_keeps_its_lines(sent):
    body = "in <module>\n  a < b & <ann@example.org>\n.\nblåbär"
    mail = sent("a@example.org", "s", body)
    assert mail.text() == body
    assert "in &lt;module&gt;<br>  a &lt; b" in mail.text("html")
    assert mail.raw.isascii()


def test_html_gets_a_plain_part(sent):
    body = "<style>p{}</style><![x]><h1>A &amp; B</h1><ul><li><a href='https://x.org'>go</a></ul>"
    mail = sent("a@example.org", "s", body)
    assert (mail.text("html"), mail.text()) == (body, "A & B\n- go (https://x.org)")


def test_attachments_are_inline_where_the_body_names_them(sent, tmp_path):
    (tmp_path / "plot.png").write_bytes(b"\x89PNG")
    files = [tmp_path / "plot.png", ("å b.png", b"\0"), ("plot", b"a\nb")]
    mail = sent("a@example.org", "s", '<img src="cid:plot.png"><img src="cid:å b.png">', files)
    assert {
        part.get_filename(): (
            part.get_content_disposition(),
            part["Content-ID"],
            part.get_content(),
        )
        for part in mail.message.walk()
        if part.get_filename()
    } == {
        "plot.png": ("inline", "<plot.png>", b"\x89PNG"),
        "å b.png": ("inline", "<1@ocarina>", b"\0"),
        "plot": ("attachment", None, b"a\nb"),
    }
    assert 'src="cid:1@ocarina"' in mail.text("html")


def test_too_large_attachments_raise_at_once(start):
    start(rehearsal=True)
    with pytest.raises(ValueError, match="25 MiB"):
        report.sendMail("a@example.org", "s", "b", {"big": bytes(_mail.MAX_ATTACHED_BYTES + 1)})


@pytest.mark.parametrize(
    "subject", ["Hi\r\nBcc: x@example.org", "=?utf-8?q?a=0ABcc:_x?=", "å " * 99]
)
def test_a_subject_stays_text(sent, subject):
    mail = sent("a@example.org", subject, "b")
    assert mail.message["Subject"] == " ".join(subject.split())
    assert mail.message["Bcc"] is None


@settings(derandomize=True, deadline=None, database=None)
@given(st.text(), st.lists(st.sampled_from(["<p>", "</b>", "<![", "<!", "&#", "\r", "\0", "å"])))
def test_any_subject_and_body_make_a_mail(subject, pieces):
    payload = {"subject": _text.one_line(subject), "body": "".join(pieces)}
    raw = _mime.compose(Message("email", "a@example.org", payload, 0), "b@example.org").as_bytes()
    assert raw.isascii()
    assert Mail([], raw).message["Subject"] == payload["subject"]


def test_a_late_mail_keeps_its_date_and_id(start, relay):
    message = Message("email", "a@example.org", {"subject": "s", "body": "b"}, 1_700_000_000)
    for _ in range(2):
        notify.deliver([message], start(email=relay.settings).settings)
    first, second = (mail.message for mail in relay.mails)
    assert first["Date"].datetime.timestamp() == message.created
    assert first["Message-ID"].endswith("@example.org>")
    assert first["Message-ID"] == second["Message-ID"]


@pytest.mark.parametrize(
    ("recipients", "reply", "verdict", "reached"),
    [
        ("a@example.org, b@example.org", "550 Unknown", "refused", [["a@example.org"]]),
        ("a@example.org, b@example.org", "451 Busy", "refused", [["a@example.org"]]),
        ("b@example.org", "550 Unknown", "refused", []),
        ("b@example.org", "451 Busy", "later", []),
    ],
)
def test_a_mail_is_retried_only_if_nobody_got_it(start, relay, recipients, reply, verdict, reached):
    relay.refusals["b@example.org"] = reply
    run = start(email=relay.settings)
    report.sendMail(recipients, "s", "b")
    (error,) = run.deliver()
    assert (error.verdict, [mail.recipients for mail in relay.mails]) == (verdict, reached)
    assert f"b@example.org ({reply})" in str(error)


def test_an_alert_is_never_read_as_html(start, relay):
    chosen = start(email=relay.settings).settings
    notify.deliver(notify.alert_messages(notify.alert_routes(chosen), "t", "<b>x</b>", 0), chosen)
    (mail,) = relay.mails
    assert (mail.message.get_content_type(), mail.text()) == ("text/plain", "<b>x</b>")


def test_a_server_that_is_down_is_named(start, relay):
    run = start(email={**relay.settings, "port": free_port()})
    report.sendMail("a@example.org", "s", "b")
    verdict, text = run.failure()
    assert verdict == "down"
    assert "[email] server" in text and "Connection refused" in text
