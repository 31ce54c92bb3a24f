"""Debian's cron daemon, in a mount namespace where the machine's crontabs cannot be seen."""

import json
import shutil
import subprocess
import sys
import sysconfig
import time
from pathlib import Path

import psutil
import pytest

from tests.support.wheels import make_wheel, only_wheels_in, without_installer_settings

SOURCE = Path(__file__).parents[2]
HIDE_THE_MACHINES_CRON = """
mount -t tmpfs none /var/spool/cron/crontabs
mount -t tmpfs none /etc/cron.d
mount -t tmpfs none /run
mount --bind "$EMPTY" /etc/crontab
"""
CHORD = """
import os
import reed

requirements = ["reed"]
chord = {"schedule": "* * * * *"}

def main():
    return [reed.__version__, os.environ.get("FROM_THE_CRONTAB")]
"""


def in_private_mounts(script):
    return ["unshare", "--mount", "--propagation", "private", "sh", "-ec", script, "sh"]


@pytest.fixture
def variables(tmp_path):
    if not (shutil.which("cron") and shutil.which("unshare")):
        pytest.skip("needs Debian's cron and unshare")
    (tmp_path / "empty").touch()
    variables = without_installer_settings() | {"EMPTY": str(tmp_path / "empty")}
    trial = in_private_mounts(HIDE_THE_MACHINES_CRON)
    if subprocess.run(trial, env=variables, capture_output=True).returncode:
        pytest.skip("needs root, to give cron a spool of its own in a mount namespace")
    return variables | only_wheels_in(tmp_path / "wheels", "pip")


def test_cron_runs_a_chord_that_has_requirements(tmp_path, variables):
    checkout = tmp_path / "it's 100% ocarina"
    for part in ("bin", "ocarina"):
        shutil.copytree(SOURCE / part, checkout / part)
    shutil.copy(SOURCE / "pyproject.toml", checkout)
    # Ocarina's own requirements are borrowed from this environment, so that no index is needed.
    make_wheel(tmp_path / "wheels", "borrowed", files={"b.pth": sysconfig.get_path("purelib")})
    (checkout / "requirements.txt").write_text("borrowed\n")
    for folder in ("chords", "config"):
        (checkout / folder).mkdir()
    (checkout / "chords/tune.py").write_text(CHORD)
    make_wheel(tmp_path / "wheels", "reed", "1.5")
    index = only_wheels_in(tmp_path / "wheels", "uv")
    lines = ["[environment]", *(f"{name} = {value}" for name, value in index.items())]
    ocarina = [sys.executable, str(checkout / "bin/ocarina.py")]
    subprocess.run([*ocarina, "--version"], env=variables, check=True)
    (checkout / "config/main.ini").write_text("\n".join(lines))

    script = HIDE_THE_MACHINES_CRON + (
        "printf 'MAILTO=\"\"\\nFROM_THE_CRONTAB=yes\\n' | crontab -\n"
        '"$@" install --every-minute\n'
        "exec cron -f"
    )
    cron = psutil.Popen([*in_private_mounts(script), *ocarina], env=variables)
    try:
        deadline, ended = time.monotonic() + 180, []
        while not ended:
            assert cron.poll() is None
            assert time.monotonic() < deadline
            time.sleep(1)
            history = json.loads(
                subprocess.check_output([*ocarina, "history", "--json"], env=variables)
            )
            ended = [run for run in history if run["outcome"] not in ("waiting", "running")]
    finally:
        jobs = cron.children(recursive=True) if cron.poll() is None else []
        cron.kill()
        cron.wait()
        for job in psutil.wait_procs(jobs, timeout=10)[1]:
            job.kill()
    assert (ended[-1]["outcome"], ended[-1]["result"]) == ("success", ["1.5", "yes"]), history[-1][
        "output"
    ]
    [installer] = checkout.glob("var/envs/*/lib/*/site-packages/reed-*/INSTALLER")
    assert installer.read_text() == "uv"
