import shutil
import sysconfig

import pytest
from packaging.requirements import Requirement

from tests.packaging.journey import InstalledHome, Origin
from tests.support.home import CHECKOUT
from tests.support.smtp import smtp_server
from tests.support.wheels import make_wheel


@pytest.fixture
def mail():
    with smtp_server() as server:
        yield server


@pytest.fixture
def origin(tmp_path):
    if not (shutil.which("git") and (CHECKOUT / ".git").exists()):
        pytest.skip("this needs git, and a clone")
    return Origin(tmp_path / "origin")


@pytest.fixture
def wheels(tmp_path):
    """In place of an index: for each requirement, a wheel that lends the tests' own packages."""
    lines = (CHECKOUT / "requirements.txt").read_text().splitlines()
    for name in (Requirement(line).name for line in lines if not line.startswith("#")):
        lender = {f"{name}.pth": sysconfig.get_path("purelib")}
        make_wheel(tmp_path / "wheels", name, "999", files=lender)
    return tmp_path / "wheels"


@pytest.fixture
def installed_home(tmp_path, mail):
    homes = []

    def make(*program, **variables):
        homes.append(InstalledHome(tmp_path / "home", program, mail, **variables))
        return homes[-1]

    yield make
    for home in homes:
        (home.chords / "go").touch()
        home.close()
