"""Points for carbon, Graphite's receiver."""

from collections.abc import Iterator, Sequence

from ocarina.model.message import Message
from ocarina.model.settings import Settings
from ocarina.notify._attempt import Attempt
from ocarina.notify._channel import Channel, Payload, host_and_port, missing_settings

_PICKLE_PORT = 2004
_PLAINTEXT_PORT = 2003
_POINTS_PER_FRAME = 200  # Of the longest paths, these fit the 1 MiB past which a frame is lost.
_CLOSING_SECONDS = 2

Point = tuple[str, tuple[int, float]]


class Graphite(Channel):
    batch_size = 10_000

    def problem(self, settings: Settings) -> str | None:
        return missing_settings(settings, "graphite", "server")

    def send(self, messages: Sequence[Message], settings: Settings, attempt: Attempt) -> None:
        import contextlib
        import socket

        host, port = host_and_port(settings, "graphite")
        protocol = settings.get("graphite", "protocol")
        port = port or (_PLAINTEXT_PORT if protocol == "plaintext" else _PICKLE_PORT)
        pickled = protocol == "pickle" if protocol else port == _PICKLE_PORT
        points = [
            (payload["path"], (int(payload.get("timestamp", created)), payload["value"]))
            for _, _, payload, created in messages
        ]
        attempt.subject = f"[graphite] server {host}:{port}"
        with socket.create_connection((host, port), attempt.remaining()) as connection:
            attempt.watch(connection)
            connection.sendall(b"".join(_frames(points) if pickled else _lines(points)))
            # Carbon never answers, but it closes once it has read everything, and resets if it
            # gives up before. A relay that stays open has taken the points all the same.
            connection.shutdown(socket.SHUT_WR)
            connection.settimeout(min(_CLOSING_SECONDS, attempt.remaining() / 2))
            with contextlib.suppress(TimeoutError):
                connection.recv(1)

    def probe(self, settings: Settings, title: str, body: str) -> tuple[str, Payload] | None:
        return None if self.problem(settings) else ("", {"path": "ocarina.test", "value": 1.0})

    def describe(self, payload: Payload) -> str:
        return " ".join(
            str(payload[key]) for key in ("path", "value", "timestamp") if key in payload
        )


def _lines(points: list[Point]) -> Iterator[bytes]:
    for path, (timestamp, value) in points:
        yield f"{path} {value!r} {timestamp}\n".encode()


def _frames(points: list[Point]) -> Iterator[bytes]:
    import pickle

    for start in range(0, len(points), _POINTS_PER_FRAME):
        # Protocol 2 is the highest that a carbon on Python 2 reads.
        frame = pickle.dumps(points[start : start + _POINTS_PER_FRAME], protocol=2)
        yield len(frame).to_bytes(4, "big") + frame


CHANNEL = Graphite()
