import pytest

from tests.server.serving import Server
from tests.support.home import Home
from tests.support.http import http_server


@pytest.fixture(scope="module")
def hooks():
    with http_server() as peer:
        yield peer


@pytest.fixture(scope="module")
def server(tmp_path_factory, hooks):
    """Shared by a module's tests, which each bring chords of their own."""
    home = Home(tmp_path_factory.mktemp("served") / "home")
    home.configure(server={"webhooks": f"{hooks.url}/allowed"}, ocarina={"calendar": "SE"})
    served = Server(home, "--grace", 0, at="2026-12-21 10:10:00")
    yield served
    try:
        served.stop()
        assert "Exception in ASGI" not in served.log
    finally:
        home.close()
