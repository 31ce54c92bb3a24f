"""Listening, and answering in a thread of its own."""

import errno
import resource
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import uvicorn

from ocarina.model.errors import OcarinaError
from ocarina.server.app import make_app
from ocarina.server.site import Site

_LAST_ANSWERS_SECONDS = 3
_SHARE_OF_OPEN_FILES = 0.75
_FULL = (
    b"HTTP/1.1 503 Service Unavailable\r\nConnection: close\r\nRetry-After: 10\r\n\r\n"
    b'{"error": "Too many connections are open. Close some, or raise ulimit -n for serve."}\n'
)


class _Listener(socket.socket):
    """However many clients come, it leaves the clock the files that it needs to start runs."""

    def accept(self) -> tuple[socket.socket, Any]:
        connection, address = super().accept()
        most, _ = resource.getrlimit(resource.RLIMIT_NOFILE)
        if connection.fileno() < most * _SHARE_OF_OPEN_FILES:  # The lowest free one is given out.
            return connection, address
        with connection, suppress(OSError):
            connection.send(_FULL, socket.MSG_DONTWAIT)
            connection.recv(2**16, socket.MSG_DONTWAIT)  # Unread bytes would make it a reset.
        raise ConnectionAbortedError


def listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        plain = socket.create_server((host, port), family=family, backlog=1024)
        return _Listener(fileno=plain.detach())
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise OcarinaError(
                f"Port {port} on {host} is in use. Stop the program that has it, which may be "
                "another `ocarina serve`, or choose another with --port."
            ) from None
        raise OcarinaError(
            f"Cannot listen on {host}, port {port}: {error.strerror}. Check --host and --port."
        ) from None


def address_of(listener: socket.socket) -> str:
    """As a browser on this machine reaches it."""
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


@contextmanager
def answering(site: Site, listener: socket.socket) -> Iterator[None]:
    # asyncio leaves this to sockets that it makes itself. Without it an answer waits for an ACK.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)  # Drops clients that vanished.
    config = uvicorn.Config(
        make_app(site),
        loop="asyncio",
        http="h11",
        ws="none",
        lifespan="off",
        log_config=None,
        log_level="error",
        access_log=False,  # The sign-in link holds the token.
        server_header=False,
        timeout_graceful_shutdown=_LAST_ANSWERS_SECONDS,
    )
    server = uvicorn.Server(config)
    thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
    thread.start()
    try:
        yield
    finally:
        site.is_closing = server.should_exit = True
        thread.join(2 * _LAST_ANSWERS_SECONDS)
