import shutil
import subprocess

import pytest


def values(home, chord):
    return {
        row["name"] + row["labels"].get("le", ""): row["value"]
        for row in home.json("metrics")
        if row["labels"].get("job_id") == chord
    }


def test_final_failures_and_every_attempt_are_counted_and_outlast_the_history(home):
    home.chord("bad", "sys.exit(1)", retries=2, retryDelay=0)
    home.chord("good")
    home.tick("2027-03-01T10:00", status=1)
    bad, good = values(home, "bad"), values(home, "good")
    assert (bad["ocarina_job_failures_total"], good["ocarina_job_failures_total"]) == (1, 0)
    assert bad["ocarina_job_execution_seconds_count"] == 3
    assert bad["ocarina_job_execution_seconds_bucket300.0"] == 3
    assert bad["ocarina_job_last_success_timestamp_seconds"] == 0
    assert good["ocarina_job_last_success_timestamp_seconds"] == pytest.approx(1803895200, abs=60)
    home.sql("DELETE FROM runs")
    assert values(home, "bad") == bad


@pytest.mark.skipif(not shutil.which("promtool"), reason="needs promtool")
def test_promtool_accepts_the_file_that_a_tick_writes(home):
    home.configure(metrics={"textfile": "out/jobs.prom", "prefix": "cron"})
    home.chord('odd "name" \\ å')
    home.tick()
    path = home.path / "out" / "jobs.prom"
    subprocess.run(["promtool", "check", "metrics"], input=path.read_bytes(), check=True)
    assert path.read_text(encoding="utf-8") == home.run("metrics").stdout
    assert b"cron_job_failures_total{" in path.read_bytes()
    assert path.stat().st_mode & 0o777 == 0o644


@pytest.mark.parametrize(
    ("metrics", "cause"),
    [({"textfile": "chords"}, "not a file"), ({"textfile": "a", "prefix": "a-b"}, "'a-b'")],
)
def test_a_file_that_cannot_be_written_is_told_of_and_stops_nothing(home, metrics, cause):
    home.configure(metrics=metrics)
    home.chord("a")
    assert cause in home.tick("2027-03-01T10:00").stderr
    assert "Ocarina cannot write its metrics" in home.tick("2027-03-01T11:00").stderr
    assert home.outcomes("a") == ["success", "success"]
