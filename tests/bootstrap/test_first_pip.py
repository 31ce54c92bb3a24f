import hashlib
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from ocarina.environments.first_pip import download_pip
from ocarina.environments.programs import InstallerError


@pytest.fixture
def index(tmp_path):
    (tmp_path / "simple/pip").mkdir(parents=True)
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        yield {"index-url": f"http://127.0.0.1:{server.server_port}/simple/"}
        server.shutdown()


def publish(folder, releases):
    anchors = []
    for version, attributes in releases.items():
        name, digest = f"pip-{version}-py3-none-any.whl", hashlib.sha256(version.encode())
        (folder / name).write_text(version)
        anchors.append(f'<a href="../../{name}#sha256={digest.hexdigest()}" {attributes}>x</a>')
    (folder / "simple/pip/index.html").write_text("".join(anchors))


def test_the_newest_pip_that_runs_here_is_fetched(index, tmp_path):
    too_new = 'data-requires-python="&gt;=3.99"'
    publish(tmp_path, {"25.10": "", "25.9": "", "26.0": 'data-yanked=""', "27.0": too_new})
    assert download_pip(index, tmp_path).read_text() == "25.10"


def test_a_damaged_download_is_refused(index, tmp_path):
    publish(tmp_path, {"25.0": ""})
    (tmp_path / "pip-25.0-py3-none-any.whl").write_text("cut")
    with pytest.raises(InstallerError, match="does not match its checksum"):
        download_pip(index, tmp_path)
