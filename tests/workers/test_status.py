"""`status` tells of workers and queues."""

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
