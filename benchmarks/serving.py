"""Long-lived schedulers to measure: `ocarina serve`, APScheduler and yacron."""

import json
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from http.client import HTTPConnection
from pathlib import Path

from benchmarks.harness import CHECKOUT, process_variables
from tests.support.http import free_port, is_listening

_TOKEN = "a-token-for-benchmarks"


class Client:
    def __init__(self, port: int) -> None:
        self._connection = HTTPConnection("127.0.0.1", port, timeout=120)

    def ask(self, path: str, body: object = None) -> bytes:
        """With a body, it is a POST."""
        method, content = ("GET", None) if body is None else ("POST", json.dumps(body).encode())
        self._connection.request(method, path, content, {"Authorization": f"Bearer {_TOKEN}"})
        answer = self._connection.getresponse()
        text = answer.read()
        if answer.status >= 300:
            raise RuntimeError(f"{path} answered {answer.status}: {text[-500:]!r}")
        return text


@contextmanager
def running(command: Sequence[str | Path]) -> Iterator[int]:
    """Gives the process id, and raises if the process ended before it was told to."""
    variables = process_variables() | {"OCARINA_SERVER_TOKEN": _TOKEN}
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, env=variables, cwd=CHECKOUT, **quiet) as process:
        try:
            yield process.pid
            if process.poll() is not None:
                raise RuntimeError(f"{command} ended with status {process.returncode}")
        finally:
            process.terminate()


@contextmanager
def serving(home: Path, *arguments: str) -> Iterator[tuple[int, int]]:
    """Gives the process id and the port."""
    port = free_port()
    command = [sys.executable, "-m", "ocarina", "--home", home, "serve", "--port", str(port)]
    with running([*command, *arguments]) as pid:
        wait_until(lambda: is_listening(port))
        Client(port).ask("/api/runs")
        yield pid, port


def install_rivals(folder: Path) -> Path:
    """Returns the `bin` of a throwaway virtualenv."""
    subprocess.run([sys.executable, "-m", "venv", folder], check=True)
    pip = [folder / "bin" / "pip", "install", "-qq", "--disable-pip-version-check"]
    subprocess.run(
        [*pip, "apscheduler<4", "yacron", "setuptools<81"], check=True, stdout=sys.stderr
    )
    return folder / "bin"


def wait_until(condition: Callable[[], object], seconds: float = 600) -> None:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            raise RuntimeError(f"Nothing came of {condition} in {seconds} s")
        time.sleep(0.1)
