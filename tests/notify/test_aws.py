import sys

import pytest

from ocarina import notify
from ocarina.notify._channel import find_channel
from ocarina.runtime.core import report
from tests.support.aws import REGION, VARIABLES, aws_server
from tests.support.http import free_port


@pytest.fixture(scope="module")
def aws():
    with aws_server() as server:
        yield server


@pytest.fixture(autouse=True)
def patience(monkeypatch):
    """On a busy machine, moto takes long over its first request."""
    for name in ("sqs", "kinesis"):
        monkeypatch.setattr(find_channel(name), "seconds", lambda _: 60)


@pytest.fixture
def stub(start, web):
    """For the answers that moto never gives."""
    return lambda variables=VARIABLES: start(variables, aws={"region": REGION, "endpoint": web.url})


def test_sqs_gets_every_message_in_batches_that_fit(start, aws):
    aws.create_queue("plain")
    run = start(VARIABLES, aws={**aws.settings, "queue": "plain"})
    report.sendToSQS({"å": 1}, attributes={"key": 7})
    bodies = [*map(str, range(12)), "a" * 600_000, "b" * 600_000]
    for body in bodies:
        report.sendToSQS(body)
    assert run.deliver() == [None] * 15
    first, *rest = aws.take_messages("plain")
    assert (first["Body"], first["MessageAttributes"]["key"]["StringValue"]) == ('{"å": 1}', "7")
    assert [message["Body"] for message in rest] == bodies


def test_a_fifo_queue_keeps_equal_messages_and_drops_resent_ones(start, aws):
    url, run = aws.create_queue("ordered.fifo"), start(aws.variables)
    report.sendToSQS("same", url)
    report.sendToSQS("same", url)
    assert run.deliver() + run.deliver() == [None] * 4
    assert len(aws.take_messages("ordered.fifo")) == 2


def test_a_queue_that_does_not_exist_is_refused(start, aws):
    run = start(aws.variables)
    report.sendToSQS("hello", "absent")
    verdict, text = run.failure()
    assert verdict == "refused"
    assert "absent" in text and "does not exist" in text


def test_kinesis_gets_bytes_text_and_json(start, aws):
    aws.create_stream("events")
    run = start(VARIABLES, aws={**aws.settings, "stream": "events"})
    for data in (b"\xff", "å", [1], *map(str, range(500))):
        report.sendToKinesis(data, key="k")
    assert run.deliver() == [None] * 503
    records = aws.records("events")
    assert [record["Data"] for record in records[:3]] == [b"\xff", "å".encode(), b"[1]"]
    assert [record["PartitionKey"] for record in records] == ["k"] * 503


def test_only_the_records_that_failed_are_resent(stub, web):
    run, busy = stub(), {"ErrorCode": "ProvisionedThroughputExceededException"}
    web.replies = [(200, {"Records": [busy, {}, busy]}), (200, {"Records": [{}, busy]})]
    web.reply = (200, {"Records": [busy]})
    for key in "abc":
        report.sendToKinesis("x", "events", key=key)
    assert [error and error.verdict for error in run.deliver()] == [None, None, "later"]
    keys = ["".join(r["PartitionKey"] for r in each.json["Records"]) for each in web.requests]
    assert keys == ["abc", "ac", "c"]


def test_sqs_entries_that_are_the_senders_fault_are_not_resent(stub, web):
    run = stub()
    failed = [{"Id": str(n), "Code": "Bad", "SenderFault": n == 0} for n in (0, 2)]
    web.replies = [(200, {"Failed": failed})]
    for body in "abc":
        report.sendToSQS(body, f"{web.url}/1/queue")
    assert [error and error.verdict for error in run.deliver()] == ["refused", None, None]
    assert [entry["MessageBody"] for entry in web.requests[1].json["Entries"]] == ["c"]


@pytest.mark.parametrize("reply", [(500, {}), (400, {"__type": "ThrottlingException"})])
def test_a_busy_service_is_tried_later(stub, web, reply):
    run, web.reply = stub(), reply
    report.sendToKinesis("x", "events")
    assert run.failure()[0] == "later"


def test_a_dead_endpoint_is_down(start):
    run = start(VARIABLES, aws={"region": REGION, "endpoint": f"http://127.0.0.1:{free_port()}"})
    report.sendToSQS("x", "queue")
    assert run.failure()[0] == "down"


@pytest.mark.parametrize(
    "variables",
    [{"AWS_ACCESS_KEY": "mine", "AWS_SECRET_KEY": "s"}, {"AWS_CREDENTIALS_TARGET": "keys"}],
)
def test_credentials_come_from_variables_or_a_file(stub, web, tmp_path, variables):
    (tmp_path / "keys").write_text("[default]\naws_access_key_id=mine\naws_secret_access_key=s\n")
    run = stub(variables)
    report.sendToSQS("x", f"{web.url}/1/queue")
    assert run.deliver() == [None]
    assert "Credential=mine/" in web.requests[0].headers["Authorization"]


def test_the_check_sends_to_the_default_queue(start, aws):
    aws.create_queue("checked")
    chosen = start(VARIABLES, aws={**aws.settings, "queue": "checked"}).settings
    assert notify.deliver(notify.test_messages(chosen, 1), chosen) == [None]
    assert "check --send" in aws.take_messages("checked")[0]["Body"]


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: report.sendToSQS(""), "empty"),
        (lambda: report.sendToSQS("\x1b[31m"), "control character"),
        (lambda: report.sendToSQS("å" * 600_000), "1200000 bytes"),
        (lambda: report.sendToSQS("x", "Upload #1"), "not a queue"),
        (lambda: report.sendToSQS("x", attributes={"AWS.x": 1}), "attribute"),
        (lambda: report.sendToSQS({1: 2}), "key 1"),
        (lambda: report.sendToKinesis("x", key=""), "1 to 256"),
        (lambda: report.sendToKinesis(bytes(2**20)), "bytes"),
    ],
)
def test_what_aws_would_refuse_raises_at_once(start, call, words):
    start(rehearsal=True)
    with pytest.raises(ValueError, match=words):
        call()


def test_missing_credentials_are_explained_and_nothing_is_lost(stub, web):
    run = stub({})
    report.sendToSQS("x", "queue")
    verdict, text = run.failure()
    assert (verdict, web.requests) == ("down", [])
    assert "AWS_ACCESS_KEY" in text


@pytest.mark.parametrize(("section", "words"), [({}, "check` says"), ({"region": "r"}, "Add it")])
def test_a_missing_extra_raises_at_once(start, monkeypatch, section, words):
    monkeypatch.setitem(sys.modules, "boto3", None)
    start(aws=section)
    with pytest.raises(RuntimeError, match=f"'aws' extra.*{words}"):
        report.sendToSQS("x", "queue")
