import uuid

import pytest

from ocarina import notify
from ocarina.runtime.core import report
from tests.support.http import free_port, http_server
from tests.support.smtp import certificate

TOKEN, USER = "t" * 30, "u" * 30


@pytest.fixture
def push(start, web):
    return start(pushover={"token": TOKEN, "user": USER, "url": f"{web.url}/1"})


def post(run, url, **options):
    (outcome,) = notify.deliver(
        [notify.webhook_message(url, {"a": "å"}, 5, **options)], run.settings
    )
    return outcome


def test_a_notification_has_its_title_time_and_options(push, web):
    report.sendNotification(
        "Pay", "<b>in</b>", "Day", priority=2, url="https://x.org", sound="bike"
    )
    assert push.deliver() == [None]
    (request,) = web.requests
    assert request.path == "/1/messages.json"
    assert request.form == {
        "token": TOKEN,
        "user": USER,
        "title": "Pay: Day",
        "message": "<b>in</b>",
        "timestamp": str(int(push.messages()[0].created)),
        "priority": "2",
        "retry": "60",
        "expire": "3000",
        "url": "https://x.org",
        "sound": "bike",
    }


def test_long_text_is_cut_to_pushovers_limits(push, web):
    report.sendNotification("å" * 300, "\udcff" + "ö" * 5000, "e")
    push.deliver()
    form = web.requests[0].form
    assert (len(form["title"]), len(form["message"]), form["message"][-2:]) == (250, 1024, "ö…")


@pytest.mark.parametrize("options", [{"priority": 3}, {"priority": "high"}, {"url": "x" * 513}])
def test_what_pushover_would_refuse_raises(push, options):
    with pytest.raises(ValueError, match=next(iter(options))):
        report.sendNotification("a", "d", "e", **options)


@pytest.mark.parametrize(
    ("reply", "verdict", "words"),
    [
        ((400, {"status": 0, "errors": [f"{TOKEN} is invalid"]}), "refused", "*** is invalid"),
        ((400, {"status": 0}), "refused", "[pushover] token"),
        ((429, {"status": 0}), "refused", "quota"),
        ((500, "<html>"), "later", "500"),
        ((200, "<html>"), "later", "took no message"),
    ],
)
def test_pushovers_answer_decides_on_a_retry(push, web, reply, verdict, words):
    web.reply = reply
    report.sendNotification("a", "d", "e")
    (error,) = push.deliver()
    assert error.verdict == verdict
    assert words in str(error)


def test_a_webhook_gets_json_and_a_token_that_is_not_stored(start, web):
    assert post(start({"HOOK": "s3cret"}), f"{web.url}/x?a=1,2", token_variable="HOOK") is None
    (request,) = web.requests
    assert (request.method, request.path, request.json) == ("POST", "/x?a=1,2", {"a": "å"})
    assert request.headers["Authorization"] == "Bearer s3cret"


def test_a_missing_token_is_named(start, web):
    assert "HOOK" in str(post(start(), web.url, token_variable="HOOK"))
    assert web.requests == []


@pytest.mark.parametrize(
    ("status", "verdict"), [(307, "refused"), (404, "refused"), (429, "later"), (503, "later")]
)
def test_only_2xx_counts_and_no_redirect_is_followed(start, web, status, verdict):
    web.reply = (status, "")
    error = post(start(), f"{web.url}/secret")
    assert (error.verdict, len(web.requests)) == (verdict, 1)
    assert str(status) in str(error) and "secret" not in str(error)


def test_errors_and_labels_hide_the_secret_parts_of_a_url(start):
    host = f"127.0.0.1:{free_port()}"
    url = f"http://ann:secret@{host}/secret?secret"
    error = post(start(), url)
    assert (error.verdict, notify.label("webhook", url)) == ("down", f"webhook {host}")
    assert "Connection refused" in str(error) and "secret" not in str(error)


def test_a_url_that_cannot_work_is_refused(start):
    assert post(start(), "http://127.0.0.1:port/").verdict == "refused"


def test_https_is_verified(start, tmp_path):
    tls, authority = certificate(tmp_path)
    with http_server(tls=tls) as server:
        assert "certificate" in str(post(start(), server.url))
        assert post(start({"SSL_CERT_FILE": authority}), server.url) is None
    assert len(server.requests) == 1


def test_pings_share_a_run_id_and_carry_the_end_of_the_log(web):
    for event in ("start", "success", "fail"):
        notify.ping(f"{web.url}/key?create=1", event, "17", "å" * 20_000 + "end")
    paths, ids = zip(*(each.path.split("?create=1&rid=") for each in web.requests), strict=True)
    assert paths == ("/key/start", "/key", "/key/fail")
    assert len(set(map(uuid.UUID, ids))) == 1
    assert web.requests[2].body.decode() == "å" * 4998 + "end"


def test_a_ping_that_is_not_taken_raises(web):
    web.reply = (404, "not found")
    with pytest.raises(notify.DeliveryError, match="404"):
        notify.ping(web.url, "success", "1")


def test_apprise_delivers_an_alert(start, web):
    chosen = start(alerts={"to": f"json://127.0.0.1:{web.port}/secret?format=html"}).settings
    messages = notify.alert_messages(notify.alert_routes(chosen), "Failed", "<b>" + "x" * 10**6, 0)
    assert notify.deliver(messages, chosen) == [None]
    assert web.requests[0].json["title"] == "Failed"
    assert web.requests[0].json["message"].startswith("&lt;b&gt;x")

    web.reply = (403, "")
    (error,) = notify.deliver(messages, chosen)
    assert error.verdict == "refused"
    assert "403" in str(error) and "secret" not in str(error) + notify.server_of(messages[0])


def test_a_url_that_apprise_does_not_know_is_refused(start):
    messages = notify.alert_messages([notify.Route("apprise", "nosuch://secret")], "t", "b", 0)
    (error,) = notify.deliver(messages, start().settings)
    assert error.verdict == "refused"
    assert "nosuch://" in str(error) and "secret" not in str(error)
