from tests.support.home import is_running, wait_for

SPAWNS = """
import subprocess
child = subprocess.Popen(["sleep", "120"])
with open("pids", "w") as file:
    file.write(f"{os.getpid()} {child.pid}")
time.sleep(120)
"""


def ending(home):
    return [(row["outcome"], row["error"]["kind"]) for row in home.history("a")]


def test_it_ends_the_whole_tree_for_good(home):
    home.chord("a", SPAWNS, retries=3, retryDelay=0)
    tick = home.start()
    pids = wait_for(lambda: home.read("pids")).split()
    assert home.run("stop", "a").stdout == "Stopped run 1 of a.\n"
    assert not any(map(is_running, pids))
    tick.wait(30)
    assert ending(home) == [("failed_final", "interrupted")]


def test_it_ends_a_run_whose_tick_has_died(home):
    home.chord("a", SPAWNS, retries=3)
    tick = home.start()
    pids = wait_for(lambda: home.read("pids")).split()
    tick.kill()
    tick.wait()
    home.run("stop", "a")
    assert not any(map(is_running, pids))
    assert ending(home) == [("failed_final", "interrupted")]


def test_it_calls_off_a_retry_and_frees_the_tick_that_waits_for_it(home):
    home.chord("a", "sys.exit(1)", retries=3, retryDelay=100)
    tick = home.start()
    wait_for(lambda: home.outcomes("a") == ["failed_retry", "waiting"])
    assert "Called off the retry" in home.run("stop", "a").stdout
    tick.wait(30)
    assert ending(home) == [("failed_retry", "exit"), ("failed_final", "interrupted")]


def test_it_says_when_there_is_nothing_to_stop(home):
    home.chord("a")
    assert home.run("stop", "a").stdout == "a is not running.\n"
