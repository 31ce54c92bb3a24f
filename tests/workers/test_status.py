"""`status`, `check` and the dashboard tell of workers and queues."""

import re

from tests.server.serving import Server, events

NINE = "2027-03-25 09:00"


def test_status_shows_who_serves_each_queue_and_which_has_nobody(cluster):
    home = cluster.home
    cluster.worker("w1", "gpu")
    home.chord("served", worker="gpu")
    home.chord("stuck", worker="tape")
    home.tick(NINE)

    lines = [" ".join(line.split()) for line in home.run("status", at=NINE).stdout.splitlines()]

    assert {"gpu 0 0 w1", "tape 1 0 -"} <= set(lines)
    assert any(line.startswith("w1 listening") for line in lines)
    assert any(line.startswith("served ") and " on w1 " in line for line in lines)
    assert any("ocarina worker --queue tape" in line for line in lines)


def test_check_finds_the_queue_that_has_no_worker(cluster):
    cluster.worker("w1", "gpu")
    cluster.home.chord("served", worker="gpu")
    cluster.home.chord("stuck", worker="tape")

    found = cluster.home.json("check", status=1)

    said = {its["level"]: its["message"] for its in found if its["check"] == "workers"}
    assert said["ok"] == "The queue 'gpu' is served by w1."
    assert "ocarina worker --queue tape" in said["error"]


def rows_of(page):
    rows = re.findall(r"<tr>(.*?)</tr>", page.text, re.DOTALL)
    return [" ".join(re.sub(r"<[^>]*>", " ", row).split()) for row in rows]


def test_the_dashboard_shows_queues_and_workers_and_says_when_the_broker_is_down(cluster):
    cluster.worker("w1", "gpu")
    cluster.home.chord("served", when=None, worker="gpu")
    cluster.home.chord("stuck", when=None, worker="tape")
    server = Server(cluster.home, "--grace", 0)
    run = server.trigger("served")
    server.trigger("stuck")
    server.run_when(run, "success")

    page = server.get("/workers")

    assert {"gpu served w1 0 0", "tape stuck none 1 0"} <= set(rows_of(page))
    assert any(row.startswith("Listening w1 gpu") for row in rows_of(page))
    assert "ocarina worker --queue tape" in page.text
    assert 'href="./workers"' in server.get("/").text
    assert ">w1</dd>" in server.get(f"/runs/{run}").text

    cluster.redis.stop()
    page = server.get("/workers")
    assert page.status_code == 200
    assert "See that Redis is running" in page.text


def test_a_remote_runs_output_shows_while_it_runs(cluster):
    cluster.worker()
    cluster.gated_chord(when=None, top="print('so far', flush=True)")
    server = Server(cluster.home, "--grace", 0)

    lines = events(server.post("/api/chords/job/run?wait=1", stream=True))

    assert next(line for line in lines if line["type"] == "output")["text"] == "so far"
    assert "so far" in server.get("/runs/1").text
    cluster.open_gate()
    assert [line["type"] for line in lines if line["type"] != "status"] == ["result"]
