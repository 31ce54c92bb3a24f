"""`stop` reaches a remote run, also when no tick is looking after it."""

import pytest

from tests.support.home import is_running, wait_for

NINE = "2027-03-25 09:00"


@pytest.mark.parametrize("home_has_seen_it_begin", [True, False])
def test_stop_ends_a_run_that_a_tick_has_left_to_its_worker(cluster, home_has_seen_it_begin):
    home = cluster.home
    cluster.configure(wait=0)
    cluster.gated_chord(retries=3)
    home.tick(NINE)
    cluster.worker()
    (pid,) = wait_for(cluster.starts)
    if home_has_seen_it_begin:
        cluster.tick_until("job", ["running"], NINE)

    assert home.run("stop", "job", at=NINE).stdout == "Stopped run 1 of job.\n"

    assert home.outcomes("job") == ["failed_final"]
    assert not is_running(pid)


def test_stop_calls_off_a_run_that_no_worker_has_taken(cluster):
    home = cluster.home
    cluster.gated_chord()
    home.tick(NINE)

    assert "Called off the waiting run of job" in home.run("stop", "job", at=NINE).stdout

    cluster.worker()
    home.chord("later", worker="gpu")
    cluster.tick_until("later", ["success"], NINE)
    assert (home.outcomes("job"), cluster.starts()) == (["skipped"], [])
