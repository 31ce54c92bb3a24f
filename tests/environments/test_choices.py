"""Which installer is used, what it is given, and how a missing extra is to be added."""

import json
import os
import subprocess
import venv
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ocarina.environments import pip_settings
from ocarina.environments.records import file_stem
from ocarina.environments.requirements import Requirements


@pytest.mark.parametrize(
    ("text", "variables", "configured"),
    [
        ("", {}, False),
        ("[global]\ntimeout = 60\ncert = /ca.pem\nno-index = false", {}, False),
        ("[global]\nindex-url = https://pypi.org/simple/", {}, False),
        ("[download]\nindex-url = https://own.test/", {}, False),
        ("", {"PIP_DISABLE_PIP_VERSION_CHECK": "1", "PIP_INDEX_URL": ""}, False),
        ("\ufeff[global]\r\nIndex_URL = https://a%40b@own.test/\r\n", {}, True),
        ("[install]\nfind-links =\n  /a\n  /b", {}, True),
        ("index-url = no section", {}, True),
        ("", {"PIP_EXTRA_INDEX_URL": "https://own.test/"}, True),
    ],
)
def test_only_settings_that_change_an_install_call_for_pip(
    tmp_path, monkeypatch, text, variables, configured
):
    (tmp_path / "pip.conf").write_text(text)
    monkeypatch.setattr(pip_settings, "_configuration_files", lambda _: [tmp_path / "pip.conf"])
    assert pip_settings.uses_pip("auto", variables) == configured
    assert pip_settings.uses_pip("pip", variables)
    assert not pip_settings.uses_pip("uv", variables)


def test_the_users_own_pip_conf_is_read(tmp_path):
    (tmp_path / ".config/pip").mkdir(parents=True)
    (tmp_path / ".config/pip/pip.conf").write_text("[global]\nindex-url = https://own.test/")
    home = {"HOME": str(tmp_path)}
    assert pip_settings.pip_settings(home)["index-url"] == "https://own.test/"
    assert pip_settings.pip_settings({**home, "PIP_CONFIG_FILE": os.devnull}).keys() == {
        "config-file"
    }


@pytest.mark.parametrize(
    ("written", "line"),
    [
        ("reed[a,b]>=1; sys_platform != 'a/b'  # why", "reed[a,b]>=1; sys_platform != 'a/b'"),
        ("reed @ https://h.test/reed.whl#sha256=1", "reed @ https://h.test/reed.whl#sha256=1"),
        ("-e git+https://h.test/r.git#egg=r", "-e git+https://h.test/r.git#egg=r"),
        ("--pre", "--pre"),
        ("./lib[a, b]", "-e HERE/lib[a,b]"),
        ("--editable=lib", "-e HERE/lib"),
        ("reed[a] @ HERE/lib", "-e HERE/lib[a]"),
        ("a.whl; python_version > '3'", "HERE/a.whl ; python_version > '3'"),
        ("-f lib", "--find-links HERE/lib"),
        ("-r loop.txt", "reed"),
    ],
)
def test_pip_syntax_is_kept_and_paths_become_absolute(tmp_path, written, line):
    (tmp_path / "lib").mkdir()
    (tmp_path / "a.whl").touch()
    (tmp_path / "loop.txt").write_text("re\\\ned\n-r loop.txt\n", "utf-16")
    here = tmp_path.as_uri()
    found = Requirements([written.replace("HERE", here)], str(tmp_path))
    assert found.lines == [line.replace("HERE", here)]


@settings(derandomize=True, deadline=None)
@given(st.sets(st.text("aA/-. é", max_size=300), max_size=20))
def test_every_owner_has_a_short_plain_file_name_of_its_own(owners):
    stems = {file_stem(owner).lower() for owner in owners}
    assert len(stems) == len(owners)
    assert all(len(stem) < 60 and stem.replace("-", "").isalnum() for stem in stems)


@pytest.mark.parametrize(
    ("marker", "command"),
    [
        ("pipx_metadata.json", "pipx inject {name} 'celery[redis]>=5'"),
        ("uv-receipt.toml", "--force 'ocarina-cron[aws,workers] @ git+https://h.test/o.git@v1'"),
        ("in-image", "docker build -t ocarina --build-arg EXTRAS=aws,workers ."),
        ("nothing", "/bin/python -m pip install 'celery[redis]>=5'"),
    ],
)
def test_an_extra_is_added_in_the_way_that_ocarina_was_installed(tmp_path, marker, command):
    venv.create(tmp_path, symlinks=True)
    (tmp_path / marker).touch()
    [packages] = tmp_path.glob("lib/*/site-packages")
    (packages / "source.pth").write_text(str(Path(__file__).parents[2]))
    for name in ("ocarina_cron", "boto3", "pip"):
        (packages / f"{name}-1.dist-info").mkdir()
        (packages / f"{name}-1.dist-info/METADATA").write_text(f"Name: {name}\nVersion: 1\n")
    with open(packages / "ocarina_cron-1.dist-info/METADATA", "a") as file:
        for entry in ("rich", 'boto3; extra == "aws"', 'celery[redis]>=5; extra == "workers"'):
            print("Requires-Dist:", entry, file=file)
    origin = {"url": "https://h.test/o.git", "vcs_info": {"vcs": "git", "requested_revision": "v1"}}
    (packages / "ocarina_cron-1.dist-info/direct_url.json").write_text(json.dumps(origin))
    code = "from ocarina.environments.extras import *; print(missing_extra('workers'))"
    sentence = subprocess.check_output([tmp_path / "bin/python", "-Ic", code], text=True)
    assert sentence.endswith(command.format(name=tmp_path.name) + "\n")
