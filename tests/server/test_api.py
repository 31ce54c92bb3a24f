import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
import requests

from tests.server.serving import NOTES_ITS_INPUT, TOKEN, WAITS_FOR_GO, Server, events
from tests.support.home import wait_for
from tests.support.http import free_port, is_listening

NOW = "2026-12-21 10:10:00"


def every_page(server, path):
    answer = server.get(path)
    items = answer.json()
    while "next" in answer.links:
        answer = server.client.get(requests.compat.urljoin(answer.url, answer.links["next"]["url"]))
        items += answer.json()
    return items


def test_pages_of_json_add_up_to_what_the_command_line_prints(home):
    for hour in range(5):
        home.chord(f"c{hour}", "return 1", when=f"now.hour % 5 >= {hour}")
    for hour in ("08", "09", "10"):
        home.tick(f"2026-12-21 {hour}:00:00")
    server = Server(home, "--no-tick", at=NOW)
    assert every_page(server, "/api/runs?limit=3") == home.json("history")
    assert every_page(server, "/api/runs?limit=1&chord=c3") == home.json("history", "c3")
    assert every_page(server, "/api/chords?limit=2") == home.json("status", at=NOW)
    assert every_page(server, "/api/next?limit=2") == home.json("next", at=NOW)
    span = home.json("next", "--from", "2027-01-01", "--until", "2027-01-02")
    assert every_page(server, "/api/next?from=2027-01-01&until=2027-01-02&limit=7") == span
    assert len(span) > 50


@pytest.mark.parametrize("name", ["plain", "in/a folder/no #1 ?é%41", "ends/in/run"])
def test_a_trigger_runs_the_chord_with_its_input(server, name):
    server.home.chord(name, "return core.run.input", when=None)
    run = server.run_when(server.trigger(name, {"n": [1, "å"]}), "success")
    assert (run["chord"], run["result"], run["origin"]) == (name, {"n": [1, "å"]}, "trigger")


def test_triggers_from_many_clients_each_run_once(server):
    server.home.chord("busy", NOTES_ITS_INPUT, when=None)

    def send(number):
        headers = {"Authorization": f"Bearer {TOKEN}", "Idempotency-Key": f"k{number % 30}"}
        with requests.Session() as client:
            client.trust_env = False
            url = f"{server.url}/api/chords/busy/run"
            return client.post(url, json={"input": number % 30}, headers=headers).json()["id"]

    with ThreadPoolExecutor(10) as pool:
        ids = list(pool.map(send, range(60)))
    assert ids[:30] == ids[30:]
    for run_id in ids[:30]:
        server.run_when(run_id, "success")
    assert sorted(map(int, server.home.read("busy.log").split())) == list(range(30))
    other = server.post(
        "/api/chords/busy/run", json={"input": 9}, headers={"Idempotency-Key": "k1"}
    )
    assert other.status_code == 409


def test_waiting_streams_output_as_it_comes_and_then_the_result(server):
    server.home.chord("live/job", WAITS_FOR_GO + "return 7", when=None)
    lines = events(server.post("/api/chords/live/job/run?wait=1", stream=True))
    assert next(lines)["type"] == "start"
    assert next(lines)["text"] == "waiting"
    server.home.write("live/go")
    output, last = lines
    assert (output["type"], output["text"]) == ("output", "went")
    assert (last["type"], last["text"], last["finished"]) == ("result", 7, True)


def test_a_stream_follows_retries_to_the_last_error(server):
    body = "print('try', core.run.attempt)\nsys.exit(3)"
    server.home.chord("flaky", body, when=None, retries=1, retryDelay=0)
    lines = list(events(server.post("/api/chords/flaky/run?wait=1")))
    assert [line["type"] for line in lines] == ["start", "output", "status", "output", "error"]
    assert lines[3]["text"] == "try 2" and "3" in lines[4]["text"]


def test_a_stream_of_a_long_output_has_its_beginning_and_end(server):
    body = "for n in range(6000):\n    print(n, 'x' * 100)\n    n % 1000 or time.sleep(0.15)"
    server.home.chord("chatty", body, when=None)
    texts = [line["text"] for line in events(server.post("/api/chords/chatty/run?wait=1"))]
    assert texts.count(f"0 {'x' * 100}") == texts.count(f"5999 {'x' * 100}") == 1


def test_stop_ends_the_named_run_and_no_other(server):
    server.home.chord("stuck", "time.sleep(600)", when=None, retries=3)
    server.home.chord("quick", when=None)
    first, second, third = (server.trigger("stuck") for _ in range(3))
    server.run_when(first, "running")
    server.run_when(server.trigger("quick"), "success")
    assert server.post(f"/api/runs/{second}/stop").json()["outcome"] == "skipped"
    for run_id in (first, third):
        server.run_when(run_id, "running")
        assert server.post(f"/api/runs/{run_id}/stop").ok
        server.run_when(run_id, "failed_final")
    assert server.post(f"/api/runs/{first}/stop").status_code == 409


def test_a_paused_chord_has_no_next_run_until_it_is_resumed(server):
    server.home.chord("restful", when="now.hour == 15")
    paused = server.post("/api/chords/restful/pause").json()
    assert (paused["state"], paused["next"]) == ("paused", None)
    assert server.post("/api/chords/restful/resume").json()["next"] == "2026-12-21T15:00:00+00:00"


def test_now_agains_trigger_takes_query_or_body_and_calls_the_webhook(server, hooks):
    server.home.chord("tasks/echo", "return core.run.input", when=None)
    assert list(events(server.post("/api/run?job=echo&input=hi")))[-1]["text"] == "hi"
    body = {"job": "echo", "input": [1], "webhook": f"{hooks.url}/allowed/7"}
    last = list(events(server.post("/api/run", json=body)))[-1]
    (call,) = wait_for(lambda: hooks.requests)
    assert (call.path, call.json) == ("/allowed/7", last)
    refused = server.post("/api/run", json=body | {"webhook": f"{hooks.url}/other"})
    assert refused.status_code == 403
    assert len(server.home.outcomes("tasks/echo")) == 2


def test_hs_counts_runs_as_awscronjobscheduler_does(server):
    server.home.chord("counted", "sys.exit(core.run.input)", when=None)
    for status in (0, 0, 1):
        server.run_when(server.trigger("counted", status), "success", "failed_final")

    def its_entry():
        return [job for job in server.get("/hs").json() if job["jobName"].endswith(".counted")]

    (job,) = wait_for(its_entry)
    assert server.get("/hs").status_code == 202
    assert job.pop("time").startswith("2026-12-21T10:")
    assert job == {
        "jobName": "jobPublishGroup.counted",
        "jobFired": 3,
        "jobMisfired": 0,
        "jobCompleted": 2,
        "jobFailed": 1,
        "jobStatus": "IS FINISHED !!!",
    }


def job(name, **changes):
    fields = {"name": name, "cronTrigger": "0 0 12 ? * 2", "usedService": "Custom"}
    return fields | {"actionFile": "_action.py"} | changes


def test_an_added_job_is_saved_and_runs(server):
    server.home.write("_action.py", "open('acted', 'w').write('yes')\ndef main(): pass")
    answer = server.post("/addNewJob", json=job("../New job"))
    assert (answer.status_code, answer.text) == (202, "Add job - ../New job successfully")
    assert (server.home.chords / "New-job.yaml").exists()
    assert list(events(server.post("/api/run", json={"job": "../New job"})))[-1]["type"] == "result"
    assert server.home.read("acted") == "yes"
    assert server.post("/addNewJob", json=job("../New job")).status_code == 409


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"cronTrigger": "0 0 99 ? * 2"}, "99"),
        ({"actionFile": "../outside.py"}, "inside the chords folder"),
        ({"afterJobDone": "nobody"}, "nobody"),
    ],
)
def test_a_bad_job_is_refused_with_the_cause_and_leaves_no_file(server, changes, cause):
    server.home.write("_action.py", "def main(): pass")
    (server.home.path / "outside.py").write_text("")
    answer = server.post("/addNewJob", json=job("bad", **changes))
    assert answer.status_code == 400
    assert cause in answer.json()["error"]
    assert not list(server.home.chords.glob("bad*"))


@pytest.mark.parametrize(
    ("path", "body", "status", "cause"),
    [
        ("/api/chords/targit/run", b"", 404, "'target'"),
        ("/api/chords/target/run", b'{"month": 3}', 400, 'under "input"'),
        ("/api/runs", b"", 405, "not POST"),
        ("/api/chords/target/run", b"{", 400, "JSON"),
        ("/api/chords/target/run", b"\xff", 400, "JSON"),
        ("/api/chords/target/run", b"[1]", 400, "object"),
        ("/api/chords/target/run", b'{"inptu": 1}', 400, "'input'"),
        ("/api/chords/target/run", b'{"input": NaN}', 400, "JSON"),
        pytest.param("/api/chords/target/run", b"[" * 100_000, 400, "nested", id="deep"),
        ("/api/chords/target/run?wait=maybe", b"", 400, "maybe"),
        ("/api/chords/target/pause?until=2001-01-01", b"", 400, "passed"),
        ("/api/chords/target/run?input=5", b"", 400, "only wait"),
        ("/api/chords/target/pause?untill=2030-01-01", b"", 400, "only until"),
        ("/api/chords/target/pause", b'{"until": "2030-01-01"}', 400, "?until="),
        ("/api/run", b"", 400, "job"),
        ("/api/run?job=target&webhook=file:///x", b"", 400, "http"),
        ("/api/runs/99999999999999999999/stop", b"", 404, "no run"),
        ("/api/runs?limit=0", None, 400, "limit"),
        ("/api/runs?outcome=fine", None, 400, "success"),
        ("/api/next?from=soon", None, 400, "soon"),
    ],
)
def test_bad_requests_get_the_cause_and_queue_nothing(server, path, body, status, cause):
    server.home.chord("target", when=None)
    answer = server.get(path) if body is None else server.post(path, data=body)
    assert answer.status_code == status
    assert cause in answer.json()["error"]
    assert server.home.outcomes("target") == []


@pytest.mark.skipif(not shutil.which("prometheus"), reason="needs Prometheus")
def test_a_real_prometheus_scrapes_the_metrics(server, tmp_path):
    server.home.chord("scraped", "sys.exit(1)", when=None)
    server.run_when(server.trigger("scraped"), "failed_final")
    (tmp_path / "prometheus.yml").write_text(
        "scrape_configs:\n- job_name: ocarina\n  scrape_interval: 1s\n"
        f"  authorization: {{credentials: {TOKEN}}}\n"
        f"  static_configs: [{{targets: ['{server.url.removeprefix('http://')}']}}]\n"
    )
    port = free_port()
    command = ["prometheus", "--config.file=prometheus.yml", "--storage.tsdb.path=data"]
    command.append(f"--web.listen-address=127.0.0.1:{port}")

    def samples():
        query = {"query": 'ocarina_job_failures_total{job_id="scraped"}'}
        answer = server.client.get(f"http://127.0.0.1:{port}/api/v1/query", params=query)
        return answer.ok and answer.json()["data"]["result"]

    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.DEVNULL) as prometheus:
        try:
            wait_for(lambda: is_listening(port))
            assert wait_for(samples, 60)[0]["value"][1] == "1"
        finally:
            prometheus.kill()
