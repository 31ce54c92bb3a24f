"""Jobs in YAML bring what they need to a worker, whatever else their file holds."""

import pytest

from tests.support.home import wait_for

NINE = "2027-03-25 09:00"


def job(name, action, more=""):
    keys = f"name: {name}, usedService: Custom, actionFile: {action}, worker: gpu{more}"
    return f"- {{{keys}}}"


def test_an_action_file_brings_the_libraries_beside_it(cluster):
    home = cluster.home
    cluster.worker()
    home.write("jobs.yaml", "jobList:", job("sum", "actions/add.py"))
    home.write("actions/add.py", "import beside\ndef main():\n    return beside.total")
    home.write("actions/beside.py", "import at_the_top\ntotal = at_the_top.one + 1")
    home.write("at_the_top.py", "one = 1")

    home.run("run", "sum")

    assert [(row["result"], row["worker"]) for row in home.history()] == [(2, "w1")]


def test_a_command_brings_the_libraries_beside_its_script(cluster):
    home = cluster.home
    cluster.worker()
    home.write("jobs.yaml", "jobs:\n- {id: sum, command: python3 tools/add.py, worker: gpu}")
    home.write("tools/add.py", "import beside\nprint(beside.total)")
    home.write("tools/beside.py", "total = 2")

    assert home.run("run", "sum").stdout == "2\n"


def test_a_broken_job_costs_the_next_one_in_its_file_nothing(cluster):
    home = cluster.home
    cluster.worker()
    home.write("jobs.yaml", "jobList:", "- {name: broken}", job("sound", "act.py"))
    home.write("act.py", "print(7)")

    assert home.run("run", "sound").stdout == "7\n"


@pytest.mark.parametrize("shared", ["", "python: python3"])
def test_jobs_of_one_file_do_not_remove_each_others_files(cluster, shared):
    home = cluster.home
    cluster.worker()
    home.write("jobs.yaml", shared, "jobList:", job("slow", "slow.py"), job("quick", "quick.py"))
    late_import = f"""
        import os, time
        open({str(cluster.folder / "starts")!r}, "w").write("slow")
        while not os.path.exists({str(cluster.folder / "gate")!r}):
            time.sleep(0.02)
        import late
    """
    home.write("slow.py", late_import)
    home.write("late.py")
    home.write("quick.py")
    slow = home.start("run", "slow")
    wait_for(cluster.starts)

    home.run("run", "quick")
    cluster.open_gate()

    assert slow.wait(60) == 0, slow.stderr.read()
