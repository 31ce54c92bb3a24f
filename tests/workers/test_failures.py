"""No run is lost or doubled when a worker or Redis fails, and the owner hears of it once."""

import signal

import pytest

from ocarina.model.settings_file import load_settings
from ocarina.workers import reporting
from ocarina.workers.board import Board
from tests.support.home import is_running, wait_for

NINE, TEN, ELEVEN = (f"2027-03-25 {hour:02}:00" for hour in (9, 10, 11))
TOLD = "Runs are waiting for a worker"


def test_a_run_that_outlasts_the_visibility_timeout_is_played_once(cluster):
    cluster.configure(lost_after=3, wait=0)
    cluster.worker("w1", slots=1)
    cluster.gated_chord()
    cluster.tick_until("job", ["running"], NINE)
    cluster.worker("w2")

    wait_for(lambda: "Left the ticket" in cluster.log("w2"))
    cluster.open_gate()
    cluster.tick_until("job", ["success"], NINE)

    assert len(cluster.starts()) == 1


def test_a_killed_worker_leaves_an_interrupted_run_and_its_retry_goes_to_another(cluster):
    cluster.configure(lost_after=3)
    first = cluster.worker("w1")
    cluster.gated_chord(retries=1, retryDelay=0)
    tick = cluster.home.start(at=NINE)
    (pid,) = wait_for(cluster.starts)
    cluster.worker("w2")

    first.kill()
    wait_for(lambda: not is_running(pid))
    cluster.open_gate()

    assert tick.wait(60) == 0
    lost, retried = cluster.home.history()
    assert (lost["outcome"], lost["error"]["kind"]) == ("failed_retry", "interrupted")
    assert (lost["worker"], retried["worker"], retried["outcome"]) == ("w1", "w2", "success")
    assert len(cluster.starts()) == 2


def test_a_restarted_worker_owns_up_at_once_and_does_not_play_the_run_again(cluster):
    cluster.configure(wait=0)
    first = cluster.worker()
    cluster.gated_chord(top="print('so far', flush=True)")
    cluster.home.tick(NINE)
    wait_for(lambda: cluster.home.tick(NINE) and cluster.home.sql("SELECT output FROM runs")[0][0])
    first.kill()
    first.wait()

    cluster.worker()

    assert "worker stopped" in cluster.home.tick(NINE, status=1).stderr
    (row,) = cluster.home.history()
    assert (row["error"]["kind"], row["output"]) == ("interrupted", "so far\n")
    assert len(cluster.starts()) == 1


def test_a_signal_lets_a_worker_finish_its_run_and_a_second_one_ends_it(cluster):
    cluster.configure(wait=0)
    worker = cluster.worker()
    cluster.gated_chord()
    cluster.home.tick(NINE)
    (pid,) = wait_for(cluster.starts)

    worker.terminate()
    wait_for(lambda: "Stopping" in cluster.log("w1"))
    cluster.tick_until("job", ["running"], NINE)
    assert is_running(pid)
    worker.terminate()

    assert worker.wait(60) == 0
    cluster.home.tick(NINE, status=1)
    assert "its worker was stopped" in cluster.home.history()[0]["error"]["message"]


@pytest.mark.parametrize("keeps_a_snapshot", [False, True])
def test_redis_restarted_mid_run_loses_and_doubles_nothing(cluster, keeps_a_snapshot):
    """One run is playing, one is queued, and the home has seen neither begin."""
    home = cluster.home
    cluster.configure(lost_after=3, wait=0)
    cluster.gated_chord("a", after_gate="return 'done'")
    cluster.gated_chord("b", after_gate="return 'done'")
    home.tick(NINE)
    if keeps_a_snapshot:
        cluster.redis.client.save()
    cluster.worker("w1", slots=1)
    wait_for(cluster.starts)

    cluster.redis.restart()
    cluster.worker("w2")
    wait_for(lambda: home.tick(NINE) and len(cluster.starts()) >= 2, 60)
    cluster.open_gate()
    cluster.tick_until("a", ["success"], NINE)
    cluster.tick_until("b", ["success"], NINE)

    assert [row["result"] for row in home.history()] == ["done", "done"]
    assert len(cluster.starts()) == 2


def test_a_result_outlives_both_redis_and_its_worker_and_keeps_its_own_time(cluster):
    home = cluster.home
    cluster.configure(wait=0)
    home.chord("job", "return core.run.now.hour", worker="gpu")
    home.tick(NINE)
    worker = cluster.worker()
    wait_for(lambda: "job succeeded" in cluster.log("w1"))
    worker.kill()
    cluster.redis.stop()
    home.tick(TEN)

    cluster.redis.start()
    cluster.worker()
    cluster.tick_until("job", ["success", "success"], TEN)

    played = [(row["due"][11:13], row["result"]) for row in home.history()]
    assert played == [("09", 9), ("10", 10)]


def test_a_run_that_a_vanished_worker_may_have_begun_is_reported_and_not_sent_again(cluster):
    cluster.configure(lost_after=3, wait=0)
    first = cluster.worker("w1")
    cluster.gated_chord()
    first.send_signal(signal.SIGSTOP)
    cluster.home.tick(NINE)
    first.send_signal(signal.SIGCONT)
    wait_for(cluster.starts)
    first.kill()
    cluster.redis.restart()
    cluster.worker("w2")

    told = cluster.tick_until("job", ["failed_final"], NINE)

    assert "the worker w1 has not been heard from" in told
    assert len(cluster.starts()) == 1


def test_a_worker_refuses_a_ticket_that_it_has_played_when_the_claim_is_gone(cluster):
    home, client = cluster.home, cluster.redis.client
    cluster.configure(wait=0)
    cluster.gated_chord()
    cluster.open_gate()
    home.tick(NINE)
    queued = {key: client.dump(key) for key in client.scan_iter() if b":run:" in key}
    queued |= {key: client.dump(key) for key in client.scan_iter("*:queue:gpu", _type="list")}
    assert len(queued) == 2
    cluster.worker()
    cluster.tick_until("job", ["success"], NINE)
    wait_for(lambda: not list((cluster.folder / "w1/var/worker/runs").iterdir()))

    for key, value in queued.items():
        client.restore(key, 0, value, replace=True)

    wait_for(lambda: "Left the ticket" in cluster.log("w1"))
    assert len(cluster.starts()) == 1


def test_a_worker_with_the_wrong_secret_plays_nothing_and_takes_nothing(cluster):
    cluster.worker("w1", secret="quite-another-secret")
    cluster.gated_chord()
    cluster.open_gate()

    told = cluster.home.tick(NINE).stderr

    assert "another [workers] secret than this home: w1" in told
    assert cluster.home.outcomes("job") == ["waiting"]
    cluster.worker("w2")
    cluster.tick_until("job", ["success"], NINE)
    assert cluster.home.history()[0]["worker"] == "w2"
    assert len(cluster.starts()) == 1


def test_a_killed_tick_costs_the_remote_run_nothing(cluster):
    cluster.worker()
    cluster.gated_chord()
    tick = cluster.home.start(at=NINE)
    wait_for(lambda: cluster.home.outcomes("job") == ["running"])
    tick.kill()
    tick.wait()
    cluster.open_gate()

    ticks = [cluster.home.start(at=NINE) for _ in range(3)]

    assert [its.wait(60) for its in ticks] == [0, 0, 0]
    cluster.tick_until("job", ["success"], NINE)
    assert len(cluster.starts()) == 1


def test_a_worker_that_comes_back_after_it_was_given_up_ends_the_run(cluster):
    cluster.configure(lost_after=3, wait=0)
    worker = cluster.worker()
    cluster.gated_chord()
    cluster.home.tick(NINE)
    (pid,) = wait_for(cluster.starts)

    worker.send_signal(signal.SIGSTOP)
    cluster.tick_until("job", ["failed_final"], NINE)
    worker.send_signal(signal.SIGCONT)

    wait_for(lambda: not is_running(pid))


def test_a_worker_without_its_broker_says_so_and_still_stops_when_told(cluster):
    worker = cluster.worker()
    cluster.redis.stop()
    wait_for(lambda: "See that Redis is running" in cluster.log("w1"))

    worker.terminate()

    assert worker.wait(30) == 0


def test_a_worker_that_takes_no_tickets_does_not_count_as_listening(cluster, monkeypatch):
    monkeypatch.setattr(reporting, "_STALLED_AFTER", 0)
    cluster.configure(wait=0)
    board = Board(load_settings(str(cluster.home.path), inherited={}))
    reporter = reporting.Reporter(board, "deaf/1", ["gpu"], 1)
    reporter.beat()
    cluster.home.chord("job", worker="gpu")
    assert TOLD not in cluster.home.tick(NINE).stderr

    reporter.beat()

    assert TOLD in cluster.home.tick(NINE).stderr
