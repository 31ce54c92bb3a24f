"""Loopback peers: an HTTP server that records requests, and servers that misbehave."""

import json
import socket
import socketserver
import threading
import time
from contextlib import contextmanager, suppress
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from urllib.parse import parse_qsl


def free_port():
    """A loopback port on which nothing listens."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def eventually(look, seconds=30):
    """The first true value that `look` returns."""
    end = time.monotonic() + seconds
    while not (found := look()):
        assert time.monotonic() < end, f"Nothing came of {look} in {seconds} s."
        time.sleep(0.03)
    return found


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Request(NamedTuple):
    method: str
    path: str
    headers: Message
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)

    @property
    def form(self):
        return dict(parse_qsl(self.body.decode()))


class _Recorder(BaseHTTPRequestHandler):
    def answer(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.requests.append(Request(self.command, self.path, self.headers, body))
        status, reply = self.server.replies.pop(0) if self.server.replies else self.server.reply
        content = reply.encode() if isinstance(reply, str) else json.dumps(reply).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(content)))
        if 300 <= status < 400:
            self.send_header("Location", "/moved")
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_POST = do_PUT = answer

    def log_message(self, *arguments):
        pass


@contextmanager
def _serving(server, scheme="http"):
    server.daemon_threads = True
    server.port = server.server_address[1]
    server.url = f"{scheme}://127.0.0.1:{server.port}"
    with server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def http_server(port=0, tls=None):
    """Stands in for a webhook, a heartbeat server or Pushover. Has `url`, `port` and `requests`.

    It answers with each `(status, text or JSON)` in `replies` once, and then with `reply`.
    """
    server = ThreadingHTTPServer(("127.0.0.1", port), _Recorder)
    server.requests, server.replies, server.reply = [], [], (200, {"status": 1})
    if tls:
        server.socket = tls.wrap_socket(server.socket, server_side=True)
    return _serving(server, "https" if tls else "http")


def dripping_server(opening=b""):
    """Sends `opening`, then a byte now and then for ever. Lists who `came` and who `left`."""

    class Drip(socketserver.BaseRequestHandler):
        def handle(self):
            server.came.append(self.client_address)
            with suppress(OSError):
                self.request.sendall(opening)
                while server.fileno() != -1:
                    self.request.sendall(b"x")
                    time.sleep(0.05)
            server.left.append(self.client_address)

    server = socketserver.ThreadingTCPServer(("127.0.0.1", 0), Drip)
    server.came, server.left = [], []
    return _serving(server)
