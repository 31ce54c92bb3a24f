"""Remote runs behave as local ones do."""

import json
import signal

import pytest
import trustme

from tests.support.home import is_running, wait_for
from tests.support.http import free_port, http_server
from tests.support.wheels import make_wheel, only_wheels_in

NINE = "2027-03-25 09:00"


@pytest.fixture
def http():
    with http_server() as server:
        yield server


def test_a_chord_brings_its_requirements_and_libraries_and_an_edit_keeps_its_environment(
    cluster, tmp_path
):
    home = cluster.home
    make_wheel(home.chords / "money" / "wheels", "tiny", "2.5")
    cluster.worker(variables=only_wheels_in(tmp_path / "wheels"))
    home.write("money/needs.txt", "--find-links wheels\ntiny")
    home.write("money/rates.py", "from shared import tax\nRATE = tax.VAT")
    home.write("shared/tax.py", "VAT = 25")
    top = "requirements = ['-r needs.txt']\nimport tiny, rates"
    body = "print('hello'); return [tiny.__version__, rates.RATE, core.run.now.hour, sys.prefix]"
    home.chord("money/pay", body, top=top, worker="gpu")

    assert home.tick(NINE).stdout == "hello\n"
    home.write("shared/tax.py", "VAT = 12")
    home.tick("2027-03-25 10:00")

    first, second = home.history()
    assert (first["outcome"], first["worker"], first["output"]) == ("success", "w1", "hello\n")
    assert first["result"][:3] == ["2.5", 25, 9]
    assert first["result"][3].startswith(str(tmp_path / "w1"))
    assert second["result"] == ["2.5", 12, 10, first["result"][3]]
    assert not (home.path / "var" / "envs").exists()
    wait_for(lambda: not list((tmp_path / "w1/var/worker/runs").iterdir()))


def test_after_passes_results_from_machine_to_machine(cluster):
    home = cluster.home
    cluster.worker("w1", "gpu")
    cluster.worker("w2", "données 2")
    home.chord("a", "return 1", worker="gpu")
    home.chord("b", "return core.run.upstream['a'] + 1", when=None, after="a", worker="données 2")
    home.chord("c", "return core.run.upstream['b'] + 1", when=None, after="b")

    home.tick(NINE)

    played = [(row["chord"], row["worker"], row["result"]) for row in home.history()]
    assert played == [("a", "w1", 1), ("b", "w2", 2), ("c", None, 3)]


def test_a_timeout_ends_the_run_and_a_retry_follows_with_the_saved_state(cluster):
    home = cluster.home
    cluster.worker()
    body = """
        core.state["count"] = core.state.get("count", 0) + 1
        if core.run.attempt == 1 and core.state["count"] == 2:
            print(os.getpid(), flush=True)
            time.sleep(60)
        return core.state["count"]
    """
    home.chord("job", body, worker="gpu", timeout=2, retries=1, retryDelay=0)

    home.tick(NINE)
    home.tick("2027-03-25 10:00")

    first, timed_out, retried = home.history()
    assert (first["result"], retried["result"], retried["attempt"]) == (1, 2, 2)
    assert (timed_out["outcome"], timed_out["error"]["kind"]) == ("failed_retry", "timeout")
    assert not is_running(timed_out["output"])


def test_only_exposed_variables_travel_and_the_broker_holds_nothing_readable(cluster):
    home = cluster.home
    cluster.configure({"email": {"password": "mail-password-1"}}, wait=0)
    home.write(".env", "API_KEY=exposed-value-1\nOTHER=unexposed-value-1")
    body = """
        print(os.environ["API_KEY"], os.listdir())
        return [len(os.environ["API_KEY"]), os.environ.get("OTHER"), core.run.input]
    """
    home.chord("telltale", body, worker="gpu", exposeEnv=["API_KEY"], input="telltale input")
    home.tick(NINE)
    client = cluster.redis.client
    client.config_set("rdbcompression", "no")
    stored = b"".join(key + client.dump(key) for key in client.scan_iter())
    assert b"order" in stored
    for text in ("telltale", "exposed-value", "API_KEY", "mail-password", "import core"):
        assert text.encode() not in stored

    cluster.worker()
    cluster.tick_until("telltale", ["success"], NINE)

    (row,) = home.history()
    assert row["result"] == [15, None, "telltale input"]
    assert row["output"] == "*** ['telltale.py']\n"
    assert not client.pubsub_numpat(), "Celery's remote control is listening"


def test_a_task_travels_with_its_whole_folder(cluster):
    home = cluster.home
    cluster.worker()
    cluster.configure({"defaults": {"worker": "gpu"}})
    home.write("greet/task.json", json.dumps({"command": "sh run.sh"}))
    home.write("greet/data/word.txt", "hej")
    home.write("greet/run.sh", "cat data/word.txt")

    assert home.run("run", "greet").stdout == "hej"
    assert home.history()[0]["worker"] == "w1"


def test_reports_and_heartbeats_are_sent_once_by_the_home_while_the_run_goes_on(cluster, http):
    home = cluster.home
    cluster.worker()
    pushover = {"token": "t" * 30, "user": "u" * 30, "url": f"{http.url}/push"}
    cluster.configure({"pushover": pushover}, wait=0)
    top = "import core.report\ncore.report.sendNotification('Payroll', 'early', 'Payday')"
    late = "core.report.sendNotification('Payroll', 'late', 'Payday')"
    cluster.gated_chord(after_gate=late, top=top, heartbeat=f"{http.url}/beat")

    wait_for(lambda: home.tick(NINE) and home.sql("SELECT 1 FROM messages"))
    assert home.outcomes("job") == ["running"]
    cluster.open_gate()
    cluster.tick_until("job", ["success"], NINE)

    paths = sorted(request.path.partition("?")[0] for request in http.requests)
    assert [path[:5] for path in paths] == ["/beat", "/beat", "/push", "/push"]
    assert paths[:2] == ["/beat", "/beat/start"]


def test_a_tick_leaves_a_slow_run_to_the_next_which_does_not_skip_the_chord(cluster):
    home = cluster.home
    cluster.configure(wait=0)
    cluster.worker()
    cluster.gated_chord("a")
    home.chord("b")

    home.tick(NINE)
    assert home.outcomes("b") == ["success"]
    cluster.tick_until("a", ["running"], NINE)
    cluster.open_gate()
    wait_for(lambda: "a succeeded" in cluster.log("w1"))
    cluster.configure(wait=60)
    home.tick("2027-03-25 10:00")

    assert home.outcomes("a") == ["success", "success"]


def test_remote_runs_wait_neither_for_each_other_nor_for_a_local_one(cluster):
    cluster.worker(slots=3)
    cluster.gated_chord("a", worker=None)
    for name in "bcd":
        cluster.gated_chord(name)

    tick = cluster.home.start(at=NINE)
    wait_for(lambda: len(cluster.starts()) == 4)
    cluster.open_gate()

    assert tick.wait(60) == 0
    assert [row["outcome"] for row in cluster.home.history()] == ["success"] * 4


def test_a_rehearsal_plays_on_the_worker_and_fails_at_once_without_one(cluster):
    home = cluster.home
    home.chord("job", "core.state['a'] = 1; print(core.run.rehearsal, os.getcwd())", worker="gpu")
    assert "ocarina worker --queue gpu" in home.run("--tweak", NINE, status=1).stderr

    cluster.worker()

    assert home.run("--tweak", NINE).stdout.startswith(f"True {cluster.folder / 'w1'}")
    assert not (home.path / "var" / "state").exists()
    assert home.history() == []


def test_run_shows_output_as_it_comes_and_ctrl_c_stops_the_remote_process(cluster):
    cluster.worker()
    cluster.gated_chord(when=None, top="print('begun', flush=True)", retries=3)

    run = cluster.home.start("run", "job")
    assert run.stdout.readline() == "begun\n"
    run.send_signal(signal.SIGINT)

    assert run.wait(60) != 0
    (row,) = cluster.home.history()
    assert (row["outcome"], row["error"]["message"]) == (
        "failed_final",
        "It was stopped on request.",
    )
    assert not is_running(cluster.starts()[0])


def test_a_run_that_was_given_up_or_paused_while_it_waited_is_never_played(cluster):
    home = cluster.home
    cluster.gated_chord("asked", when=None)
    cluster.gated_chord("paused")
    home.chord("later", when=None, worker="gpu")
    run = home.start("run", "asked")
    assert "No worker is listening" in run.stderr.readline()
    run.send_signal(signal.SIGINT)
    run.wait(60)
    home.tick(NINE)
    home.run("pause", "paused")
    home.tick(NINE)

    cluster.worker(slots=1)
    home.run("run", "later")

    assert (home.outcomes("asked"), home.outcomes("paused")) == (["skipped"], ["skipped"])
    assert cluster.starts() == []


def test_a_broker_with_tls_and_a_password_is_used_only_if_its_certificate_is_trusted(cluster):
    folder, port, authority = cluster.folder, free_port(), trustme.CA()
    authority.cert_pem.write_to_path(folder / "ca.pem")
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(folder / "s.pem")
    cluster.redis.stop()
    files = ("--tls-cert-file", "s.pem", "--tls-key-file", "s.pem")
    cluster.redis.start("--tls-port", port, "--tls-auth-clients", "no", *files)
    cluster.redis.client.config_set("requirepass", "p@ss")
    untrusted = f"rediss://:p%40ss@127.0.0.1:{port}/1"
    cluster.home.chord("job", worker="gpu")

    cluster.configure(broker=untrusted)
    assert "certificate verify failed" in cluster.home.tick(NINE).stderr
    cluster.configure(broker=f"{untrusted}?ssl_ca_certs={folder / 'ca.pem'}")
    cluster.worker()

    assert cluster.home.tick(NINE).stderr == ""
    assert cluster.home.outcomes("job") == ["success"]


def test_serve_collects_what_a_tick_left_and_stops_without_ending_a_remote_run(cluster):
    home = cluster.home
    cluster.configure(wait=0)
    cluster.worker()
    cluster.gated_chord("a")
    home.chord("b", "time.sleep(60)", when=None, after="a", worker="gpu")
    home.tick(NINE)
    serve = home.start("serve", "--port", free_port(), at=NINE)

    wait_for(lambda: home.outcomes("a") == ["running"])
    cluster.open_gate()
    wait_for(lambda: home.outcomes("b") == ["running"])
    serve.terminate()

    assert serve.wait(30) == 0
    assert (home.outcomes("a"), home.outcomes("b")) == (["success"], ["running"])
    assert "b failed" not in cluster.log("w1")


def test_a_registered_job_brings_its_module(cluster):
    home = cluster.home
    cluster.worker()
    cluster.configure({"defaults": {"worker": "gpu"}})
    home.write("tasks.py", "def register(registry):\n    registry.register('hi', lambda: print(7))")
    jobs = "jobs_register_module: tasks\njobs:\n- {id: hello, name: hi, interval: {hours: 1}}"
    home.write("jobs.yaml", jobs)

    assert home.run("run", "jobs.yaml").stdout == "7\n"
    assert home.history()[0]["worker"] == "w1"
