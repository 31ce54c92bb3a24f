"""The limits on what a run sends."""

from ocarina.ledger import THROWAWAY, Ledger
from ocarina.model.message import Message
from tests.support.smtp import smtp_server

MIB = 2**20
SEND = "core.report.sendMail('a@example.org', 'Hello', {})\n"


def test_the_largest_mail_is_delivered_and_a_larger_one_is_refused(capped, home):
    home.chord("largest", SEND.format(f"'See.', [('data', bytes({25 * MIB}))]"), when=None)
    home.chord("larger", SEND.format(f"'x' * {36 * MIB}"), when=None)
    with smtp_server() as server:
        home.configure(email=server.settings)
        capped({}, "run", "largest")
        assert len(server.mails[0].raw) > 25 * MIB * 4 / 3
        capped({}, "run", "larger", status=1)
    assert "the limit is 36 MiB" in home.history("larger")[0]["error"]["message"]


def test_a_run_that_sends_too_much_fails_and_what_it_sent_before_arrives(home):
    lower = f"core._folder.MAX_RUN_MESSAGE_BYTES = {MIB}\n"
    home.chord("job", lower + SEND.format("'word ' * 80_000") * 3, when=None)
    with smtp_server() as server:
        home.configure(email=server.settings)
        home.run("run", "job", status=1)
    assert [mail.recipients for mail in server.mails].count(["a@example.org"]) == 2
    assert "One run may send 1 MiB" in home.history()[0]["error"]["message"]


def test_large_messages_are_not_all_held_in_memory():
    ledger = Ledger(THROWAWAY)
    for size in (5 * MIB, 5 * MIB, 9 * MIB, 1, 1):
        ledger.outbox.add(Message("email", "a@example.org", {"body": "x" * size}, 0), "")
    batches = []
    while batch := ledger.outbox.first_waiting("email", "a@example.org", 100, 0):
        ledger.outbox.record((queued.id, "sent", None) for queued in batch)
        batches.append([queued.id for queued in batch])
    ledger.close()
    assert batches == [[1, 2], [3], [4, 5]]
