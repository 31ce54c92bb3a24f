"""Caches, environments, pauses and state that are deleted or damaged."""

import random
import shutil

import pytest

from tests.faults.witness import add_job, alerts, at, only_line, runs
from tests.support.wheels import make_wheel, only_wheels_in

CACHES_AT_ONCE = "import ocarina.discovery as d; d.SETTLES_NS = -1"


def flip_a_bit(path, choose):
    content = bytearray(path.read_bytes())
    content[choose.randrange(len(content))] ^= 1 << choose.randrange(8)
    path.write_bytes(content)


def make_a_folder(path, _):
    path.unlink()
    path.mkdir()


def make_its_folder_a_file(path, _):
    if path.parent.is_dir():
        shutil.rmtree(path.parent)
        path.parent.touch()


def test_caches_that_are_deleted_or_damaged_change_nothing(home):
    add_job(home, when="now.isBankDay()", calendar="SE")
    add_job(home, name="never", when="now.isHoliday()", calendar="SE")
    home.tick(at("00:00"), prelude=CACHES_AT_ONCE)
    choose = random.Random(1)
    harms = [
        *[flip_a_bit] * 3,
        lambda path, _: path.unlink(),
        lambda path, _: path.write_bytes(b""),
        lambda path, _: path.write_bytes(path.read_bytes()[:-1]),
        lambda path, _: path.write_bytes(choose.randbytes(500)),
        make_a_folder,
        make_its_folder_a_file,
    ]
    for hour, harm in enumerate(harms, 1):
        caches = sorted(home.path.glob("var/cache/*"))
        assert [path.name for path in caches] == ["calendars", "chords", "zone"]
        for path in caches:
            harm(path, choose)
        done = home.tick(at(f"{hour:02}:00"), prelude=CACHES_AT_ONCE)
        assert (done.stdout, done.stderr) == (f"run {hour + 1}\n", "")


def test_an_environment_that_is_deleted_or_damaged_is_built_again(home):
    make_wheel(home.path / "wheels", "reed")
    home.variables |= only_wheels_in(home.path / "wheels")
    add_job(home, top="requirements = ['reed']\nimport reed")
    envs = home.path / "var/envs"

    def edit_record(old, new):
        (record,) = envs.glob("*.json")
        record.write_text(record.read_text().replace(old, new))

    harms = [
        lambda: shutil.rmtree(envs),
        lambda: [shutil.rmtree(library) for library in envs.glob("*/lib")],
        lambda: shutil.rmtree(home.path / "wheels/.cache"),
        lambda: edit_record('"base": "/', '"base": "/x'),
    ]
    home.tick(at("00:00"))
    for hour, harm in enumerate(harms, 1):
        harm()
        assert home.tick(at(f"{hour:02}:00")).stdout == f"run {hour + 1}\n"


@pytest.mark.parametrize("content", [b"", b'{"job": nu', b'{"job": {}}', b"\xff\0\xfe"])
def test_damaged_pauses_resume_nobody_and_are_told_once(home, mail, content):
    add_job(home, mail)
    home.tick(at("10:00"))
    (pauses := home.path / "var/pauses.json").write_bytes(content)
    for clock in ("11:00", "11:01"):
        assert f"{pauses} cannot be read" in only_line(home.tick(at(clock), status=2))
    assert (runs(home), len(alerts(mail)), pauses.read_bytes()) == ([at("10:00")], 1, content)
    pauses.unlink()
    home.tick(at("11:02"))
    assert runs(home) == [at("10:00"), at("11:00")]


@pytest.mark.parametrize("content", [b"", b'{"runs": 1'])
def test_damaged_state_fails_its_own_chord_and_is_kept(home, mail, content):
    add_job(home, mail)
    add_job(home, name="other")
    home.tick(at("10:00"))
    (state,) = home.path.glob("var/state/job-*")
    state.write_bytes(content)
    assert home.tick(at("11:00"), status=1).stdout == "run 2\n"
    assert (runs(home), state.read_bytes()) == ([at("10:00")], content)
    assert [f"{state} cannot be read" in alert for alert in alerts(mail)] == [True]
