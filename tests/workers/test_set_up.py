"""Settings, bundles and sealing, which need no worker."""

import io
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ocarina.discovery import discover
from ocarina.model.errors import ChordError
from ocarina.model.settings import Settings
from ocarina.workers import packing
from ocarina.workers.seal import Seal

NINE = "2027-03-25 09:00"
OURS, THEIRS = Seal("one secret"), Seal("another")


def packed(home, name):
    its_settings = Settings(str(home.path), inherited={})
    return packing.pack(discover(its_settings)[name], its_settings)


def names_in(bundle):
    return zipfile.ZipFile(io.BytesIO(bundle)).namelist()


def test_a_bundle_holds_what_the_chord_imports_and_nothing_else(home):
    top = """
        import beside, importlib
        from kit import tool
        def later():
            import money.lazy
            importlib.import_module("_named")
    """
    home.chord("money/pay", top=top)
    home.write("money/beside.py", "import money.pay, deep")
    home.write("kit/__init__.py", "from ..nowhere import x")
    for name in ("deep.py", "_named.py", "money/lazy.py", "kit/tool.py", "kit/table.csv"):
        home.write(name)
    for name in (".env", "kit/.env", "kit/__pycache__/x.pyc", "unused.py", "money/data.csv"):
        home.write(name)

    assert names_in(packed(home, "money/pay")) == [
        "_named.py",
        "deep.py",
        "kit/__init__.py",
        "kit/table.csv",
        "kit/tool.py",
        "money/beside.py",
        "money/lazy.py",
        "money/pay.py",
    ]


def test_a_bundle_changes_only_with_its_content(home):
    home.chord("job", "return 1")
    first = packed(home, "job")
    home.chord("job", "return 1")
    assert packed(home, "job") == first
    home.chord("job", "return 2")
    assert packed(home, "job") != first


def test_a_folder_that_links_to_itself_is_no_endless_bundle(home):
    home.chord("job", top="import kit")
    folder = home.write("kit/__init__.py").parent
    for name in "ab":
        (folder / name).symlink_to(".")

    with pytest.raises(ChordError, match="5,000 files"):
        packed(home, "job")


def test_a_bundle_past_the_limit_fails_the_run_and_names_the_file(cluster):
    home = cluster.home
    home.chord("job", top="import kit", worker="gpu")
    with (home.write("kit/__init__.py").parent / "big.bin").open("wb") as file:
        file.truncate(packing.MOST_BYTES)

    home.tick(NINE, status=1)

    message = home.history()[0]["error"]["message"]
    assert "32 MiB" in message
    assert "big.bin" in message


@settings(derandomize=True, max_examples=50, deadline=None)
@given(st.text(), st.text(min_size=1), st.binary(), st.integers(0, 50))
def test_a_token_opens_only_unchanged_in_its_place_and_with_its_secret(place, more, content, at):
    token = OURS.close_bytes(place, content)
    changed = token[:at] + (b"A" if token[at : at + 1] != b"A" else b"B") + token[at + 1 :]

    assert OURS.open_bytes(place, token) == content
    assert OURS.open_bytes(place + more, token) is None
    assert OURS.open_bytes(place, changed) is None
    assert THEIRS.open_bytes(place, token) is None


@pytest.mark.parametrize(
    ("workers", "cause"),
    [
        ({}, "need broker and secret under [workers]"),
        ({"broker": "redis://127.0.0.1:1"}, "need secret under"),
        ({"broker": "amqp://127.0.0.1", "secret": "s" * 20}, "does not start with redis://"),
        ({"broker": "redis://:a/b@127.0.0.1", "secret": "s" * 20}, "percent-encoded"),
        ({"broker": "redis://127.0.0.1:1?protocol=3", "secret": "s" * 20}, "takes options"),
    ],
)
def test_bad_settings_fail_the_run_and_the_worker_with_the_fix(home, workers, cause):
    home.configure(workers=workers)
    home.chord("job", worker="gpu")

    assert cause in home.tick(NINE, status=1).stderr
    assert home.history()[0]["error"]["kind"] == "environment"
    assert cause in home.run("worker", "--queue", "gpu", status=2).stderr


def test_without_the_extra_the_error_says_how_to_add_it(home, tmp_path):
    (tmp_path / "sitecustomize.py").write_text("import sys; sys.modules['celery'] = None")
    home.variables["PYTHONPATH"] = str(tmp_path)
    home.configure(workers={"broker": "redis://127.0.0.1:1", "secret": "s" * 20})
    home.chord("job", worker="gpu")

    assert "'workers' extra is not installed" in home.tick(NINE, status=1).stderr


def test_a_tick_with_nothing_for_the_workers_imports_none_of_their_code(home):
    home.chord("far", when="False", worker="gpu")
    home.chord("near")

    imports = home.tick(NINE, variables={"PYTHONPROFILEIMPORTTIME": "1"}).stderr

    assert "ocarina.engine.conductor" in imports
    for name in ("celery", "redis", "ocarina.workers", "ocarina.engine.remote"):
        assert name not in imports


def test_a_second_worker_in_one_home_is_refused(cluster):
    cluster.worker()

    refusal = cluster.homes["w1"].run("worker", "--queue", "other", status=2).stderr

    assert "already running" in refusal
