"""Without a worker or a broker, runs wait, the owner is told once, and local chords go on."""

import signal
import socket

import pytest

from tests.server.serving import Server
from tests.support.home import wait_for

NINE, TEN, ELEVEN = (f"2027-03-25 {hour:02}:00" for hour in (9, 10, 11))
TOLD = "Runs are waiting for a worker"


def test_with_no_worker_times_merge_into_one_waiting_run_and_the_owner_is_told_once(cluster):
    home = cluster.home
    home.chord("job", "return core.run.now.hour", worker="gpu")

    told = [home.tick(at).stderr for at in (NINE, TEN, ELEVEN)]

    assert [text.count(TOLD) for text in told] == [1, 0, 0]
    assert "ocarina worker --queue gpu" in told[0]
    assert home.outcomes("job") == ["waiting"]
    client = cluster.redis.client
    assert [client.llen(key) for key in client.scan_iter("*:queue:gpu", _type="list")] == [1]
    worker = cluster.worker()
    cluster.tick_until("job", ["success"], ELEVEN)
    assert home.history()[0]["result"] == 11
    worker.terminate()
    assert worker.wait(60) == 0
    assert TOLD in home.tick("2027-03-25 12:00").stderr


def test_with_the_broker_down_runs_wait_and_local_chords_play(cluster):
    home = cluster.home
    home.chord("far", worker="gpu")
    home.chord("near")
    cluster.redis.stop()

    told = [home.tick(at).stderr for at in (NINE, TEN)]

    assert [text.count(TOLD) for text in told] == [1, 0]
    assert (home.outcomes("far"), home.outcomes("near")) == (["waiting"], ["success"] * 2)
    cluster.redis.start()
    cluster.worker()
    home.tick(TEN)
    assert home.outcomes("far") == ["success"]


def test_a_broker_that_never_answers_hangs_no_tick_and_shows_no_password(home):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        broker = f"redis://:hunter2-hunter2@127.0.0.1:{silent.getsockname()[1]}/0"
        home.configure(workers={"broker": broker, "secret": "s" * 20})
        home.chord("far", worker="gpu")
        home.chord("near")

        told = home.tick(NINE).stderr

    assert TOLD in told
    assert "hunter2" not in told
    assert (home.outcomes("far"), home.outcomes("near")) == (["waiting"], ["success"])


@pytest.mark.parametrize("verb", [(), ("serve", "--port", 0)])
def test_local_chords_do_not_wait_for_the_brokers_answer(cluster, verb):
    home = cluster.home
    cluster.configure(wait=0)
    cluster.worker()
    cluster.gated_chord("far")
    cluster.tick_until("far", ["running"], NINE)
    cluster.open_gate()
    wait_for(lambda: "far succeeded" in cluster.log("w1"))
    home.chord("near")
    patient = "import ocarina.engine.remote as r, ocarina.workers.board as b\n"
    patient += "r._PATIENCE = b.ANSWERS_WITHIN = 600"
    cluster.redis.process.send_signal(signal.SIGSTOP)

    home.start(*verb, at=ELEVEN, prelude=patient)

    wait_for(lambda: home.outcomes("near") == ["success"])
    assert home.outcomes("far") == ["running"]
    cluster.redis.process.send_signal(signal.SIGCONT)
    wait_for(lambda: home.outcomes("far")[:1] == ["success"] and len(cluster.starts()) == 2)
    assert "skipped" not in home.outcomes("far")
    assert not home.sql("SELECT key FROM notices"), "A run that had ended was called long."


def test_a_redis_that_answers_but_takes_no_order_is_one_outage(cluster):
    home = cluster.home
    cluster.worker()
    home.chord("job", worker="gpu")
    home.tick(NINE)
    cluster.redis.client.execute_command("ACL", "SETUSER", "default", "-lpush")

    told = [home.tick(TEN).stderr for _ in range(3)]

    assert [text.count(TOLD) for text in told] == [1, 0, 0]
    cluster.redis.client.execute_command("ACL", "SETUSER", "default", "+lpush")
    cluster.tick_until("job", ["success", "success"], TEN)


def test_any_fault_on_the_way_to_the_workers_spares_local_chords(cluster):
    home = cluster.home
    home.chord("far", worker="gpu")
    home.chord("near")
    fault = "import ocarina.workers.home as home; home.HomeLink.exchange = None"

    told = home.tick(NINE, prelude=fault).stderr

    assert TOLD in told and "TypeError" in told
    assert (home.outcomes("far"), home.outcomes("near")) == (["waiting"], ["success"])


def test_a_worker_gets_time_to_come_back_after_the_broker_has(cluster):
    home = cluster.home
    cluster.configure(lost_after=4, wait=0)
    worker = cluster.worker()
    cluster.gated_chord()
    cluster.tick_until("job", ["running"], NINE)
    for process in (worker, cluster.redis.process):
        process.send_signal(signal.SIGSTOP)
    assert TOLD in "".join(home.tick(NINE).stderr for _ in range(2))

    cluster.redis.process.send_signal(signal.SIGCONT)
    home.tick(NINE)

    assert home.outcomes("job") == ["running"]
    cluster.tick_until("job", ["failed_final"], NINE)


def test_a_chord_that_is_brought_home_is_not_held_by_a_broker_that_was_removed(cluster):
    home = cluster.home
    home.chord("job", worker="gpu")
    home.tick(NINE)
    home.configure()
    assert "need broker" in home.tick(NINE).stderr
    assert home.outcomes("job") == ["waiting"]

    home.chord("job")
    told = home.tick(TEN, status=1).stderr

    assert "broker has been removed" in told
    assert home.outcomes("job") == ["failed_final", "success"]


def test_every_page_says_why_runs_are_waiting_for_as_long_as_they_are(cluster):
    cluster.home.chord("job", when=None, worker="gpu")
    server = Server(cluster.home, "--grace", 0)
    assert TOLD not in server.get("/").text
    run = server.trigger("job")

    wait_for(lambda: "ocarina worker --queue gpu" in server.get("/").text)
    cluster.redis.stop()
    wait_for(lambda: "See that Redis is running" in server.get(f"/runs/{run}").text)
    assert server.get("/workers").text.count("See that Redis is running") == 1

    assert server.post(f"/api/runs/{run}/stop").ok
    cluster.configure(lost_after=1)
    cluster.redis.start()
    wait_for(lambda: TOLD not in server.get("/").text)
