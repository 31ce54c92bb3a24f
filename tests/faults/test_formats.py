"""What each released format left on disk must open whole. Never edit a folder in `formats/`."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from ocarina.ledger.damage import find_damage
from ocarina.ledger.schema import STEPS
from tests.faults.witness import add_job, at, runs

NEXT_RELEASE = "from tests.faults import planted; planted.as_next_release()"


@pytest.fixture(params=range(1, len(STEPS) + 1))
def ledger(home, request):
    """Of a home whose last tick was at 11:00, and left a retry and a message waiting."""
    var = shutil.copytree(Path(__file__).parent / "formats" / str(request.param), home.path / "var")
    with closing(sqlite3.connect(var / "ledger.sqlite")) as db:
        db.executescript((var / "ledger.sql").read_text(encoding="utf-8"))
    assert home.sql("PRAGMA user_version") == [(request.param,)]
    return var / "ledger.sqlite"


@pytest.mark.parametrize("release", ["", NEXT_RELEASE], ids=["this release", "the next"])
def test_every_row_is_still_there(home, ledger, release):
    queries = []
    for (table,) in home.sql("SELECT name FROM sqlite_master WHERE type != 'index'"):
        ((columns,),) = home.sql("SELECT group_concat(name) FROM pragma_table_info(?)", table)
        queries.append(f"SELECT {columns} FROM {table}")
    before = [set(home.sql(query)) for query in queries]
    history = home.json("history", "--limit", 100, prelude=release)
    assert all(before)
    assert [set(home.sql(query)) for query in queries] == before
    assert len(history) == len(home.sql("SELECT id FROM runs"))
    assert {"rows": 3} in [row["result"] for row in history]
    assert home.sql("PRAGMA user_version") == [(len(STEPS) + bool(release),)]


def test_it_gets_the_schema_of_a_new_ledger(ledger):
    """If this fails, a released step has been edited. Add a step instead."""
    assert find_damage(str(ledger)) is None


def test_ticks_go_on_where_it_stopped(home, mail, ledger):
    add_job(home, mail)
    for name in ("paused", "resumed", "retried"):
        add_job(home, name=name, when=f"{name != 'retried'} and now.hour == 12")
    home.tick(at("11:40"))
    assert (runs(home), runs(home, "retried")) == ([], [at("11:00")])
    assert (mail.mails[0].message["Subject"], mail.mails[0].text()[:7]) == ("Report 11", "Smörgås")
    assert home.tick(at("12:00")).stdout == "run 3\nrun 1\n"
    assert (runs(home, "paused"), runs(home, "resumed")) == ([], [at("12:00")])
