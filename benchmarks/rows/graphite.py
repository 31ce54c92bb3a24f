"""10,000 points, from a chord's first call to the last byte that a listening socket takes."""

import socketserver
import threading
import time
from collections.abc import Iterator

from benchmarks.harness import Bench, Row, figure
from benchmarks.homes import make_home, tick

_CHORD = """import core.report

def shouldRun(now):
    return True

def main():
    for number in range({points}):
        core.report.sendToGraphite(f"bench.series{{number}}", number)
"""


def rows(bench: Bench) -> Iterator[Row]:
    lines = []

    class Sink(socketserver.StreamRequestHandler):
        def handle(self) -> None:
            lines.extend(self.rfile)

    with socketserver.TCPServer(("127.0.0.1", 0), Sink) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        variables = {
            "OCARINA_GRAPHITE_SERVER": "127.0.0.1",
            "OCARINA_GRAPHITE_PORT": str(server.server_address[1]),
            "OCARINA_GRAPHITE_PROTOCOL": "plaintext",
        }
        home = make_home(bench.folder, {"points.py": _CHORD.format(points=10_000)})
        (sample,) = bench.measure(tick("points", home, runs=1, variables=variables))
        time.sleep(0.5)
        server.shutdown()
    if not lines or len(lines) % 10_000:
        raise RuntimeError(f"{len(lines)} points arrived.")
    yield figure("A whole tick that sends 10,000 Graphite points", sample.seconds, "s", at_most=1)
