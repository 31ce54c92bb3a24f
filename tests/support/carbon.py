"""A real carbon-cache on loopback, read back from its whisper files."""

import hashlib
import shutil
import subprocess
import time
from contextlib import contextmanager, suppress

import pytest
import whisper

from tests.support.http import eventually, free_port, is_listening


class Carbon:
    def __init__(self, folder):
        self.folder = folder
        self.ports = {"plaintext": free_port(), "pickle": free_port()}

    def settings(self, protocol="pickle"):
        """The `[graphite]` section that reaches this server."""
        return {"server": "127.0.0.1", "port": self.ports[protocol], "protocol": protocol}

    def points(self, series, count=1):
        """The values by timestamp, once at least `count` of the last day's are on disk."""
        return eventually(lambda: len(found := self._read(series)) >= count and found)

    def _read(self, series):
        name = series.replace(".", "/")
        if ";" in series:
            digest = hashlib.sha256(series.encode()).hexdigest()
            name = f"_tagged/{digest[:3]}/{digest[3:6]}/{digest}"
        with suppress(FileNotFoundError, whisper.CorruptWhisperFile):
            span, values = whisper.fetch(f"{self.folder}/whisper/{name}.wsp", time.time() - 86_000)
            return {t: v for t, v in zip(range(*span), values, strict=True) if v is not None}
        return {}


@contextmanager
def carbon_server(folder):
    """It keeps one point a second for a day."""
    program = shutil.which("carbon-cache") or pytest.skip("carbon-cache is not installed")
    peer = Carbon(folder)
    (folder / "storage-schemas.conf").write_text("[all]\npattern = .*\nretentions = 1s:1d\n")
    (folder / "carbon.conf").write_text(f"""[cache]
STORAGE_DIR = {folder}
LOCAL_DATA_DIR = {folder}/whisper
CONF_DIR = {folder}
USER =
ENABLE_TAGS = False
CARBON_METRIC_INTERVAL = 0
MAX_CREATES_PER_MINUTE = inf
MAX_UPDATES_PER_SECOND = inf
LINE_RECEIVER_INTERFACE = 127.0.0.1
LINE_RECEIVER_PORT = {peer.ports["plaintext"]}
PICKLE_RECEIVER_INTERFACE = 127.0.0.1
PICKLE_RECEIVER_PORT = {peer.ports["pickle"]}
CACHE_QUERY_INTERFACE = 127.0.0.1
CACHE_QUERY_PORT = {free_port()}
""")
    options = [f"--config={folder}/carbon.conf", f"--pidfile={folder}/pid", f"--logdir={folder}"]
    with (
        open(folder / "output.log", "wb") as log,
        subprocess.Popen([program, *options, "--nodaemon", "start"], stdout=log, stderr=log) as run,
    ):
        try:
            eventually(lambda: all(map(is_listening, peer.ports.values())), 60)
            yield peer
        finally:
            run.kill()
