"""One try at sending, under a deadline that covers all of it.

A socket's timeout covers neither a name look-up nor a server that drips bytes. So the work is
done in a daemon thread, which is cut off from its sockets and left behind when time is up.
"""

import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    import socket

SECONDS = 10.0

Verdict = Literal["refused", "later", "down"]


class DeliveryError(Exception):
    """Why a message was not sent. The text holds no secret."""

    def __init__(self, text: str, verdict: Verdict = "later") -> None:
        super().__init__(text)
        self.verdict = verdict
        """`refused`: never retry. `later`: retry. `down`: retry, and leave this server for now."""


class Attempt:
    def __init__(self, seconds: float, subject: str) -> None:
        self.subject = subject
        """Who is being talked to, for errors. A channel may make it more exact."""
        self.outcomes: dict[int, DeliveryError | None] = {}
        """By position in the batch, the messages whose fate is known already."""
        self._seconds = seconds
        self._end = time.monotonic() + seconds
        self._sockets: list[socket.socket] = []

    def remaining(self) -> float:
        """The seconds left. Raises TimeoutError if there are none."""
        if (left := self._end - time.monotonic()) <= 0:
            raise TimeoutError
        return left

    def watch(self, connection: "socket.socket") -> None:
        """Has a new connection cut at the deadline, so that nothing is sent after it."""
        import socket

        # A copy, because starting TLS takes the descriptor from the original.
        copy = socket.fromfd(connection.fileno(), socket.AF_INET, socket.SOCK_STREAM)
        self._sockets.append(copy)
        try:
            self.remaining()
        except TimeoutError:
            self.hang_up()
            raise

    def hang_up(self) -> None:
        import contextlib
        import socket

        with contextlib.suppress(IndexError):  # Both threads may be here at once.
            while True:
                with self._sockets.pop() as connection, contextlib.suppress(OSError):
                    connection.shutdown(socket.SHUT_RDWR)

    def explain(self, error: BaseException) -> DeliveryError:
        """Quotes only the system's own words, since libraries put whole URLs into theirs."""
        if isinstance(error, DeliveryError):
            return error
        causes = [error]
        while (cause := causes[-1].__cause__ or causes[-1].__context__) and cause not in causes:
            causes.append(cause)
        for cause in causes:
            if isinstance(cause, TimeoutError):
                text = f"did not answer within {self._seconds:.3g} s"
            elif reason := getattr(cause, "verify_message", None):
                text = (
                    f"has a certificate that is not trusted ({reason}). If a private authority "
                    "signed it, name that authority's file as SSL_CERT_FILE in [environment]"
                )
            elif isinstance(cause, OSError) and cause.errno and cause.strerror:
                text = f"cannot be reached ({cause.strerror}). Check the address, and that it is up"
            else:
                continue
            return DeliveryError(f"{self.subject} {text}.", "down")
        if isinstance(error, ImportError):  # An upgrade is under way, or has failed.
            text = f"Sending to {self.subject} needs a package that cannot be loaded: {error}."
            return DeliveryError(text, "down")
        name = type(causes[-1]).__name__
        if any(isinstance(cause, OSError) for cause in causes):
            return DeliveryError(f"The connection to {self.subject} broke ({name}).", "down")
        # A retry would fail in the same way, and hold up the messages behind this one.
        return DeliveryError(f"Sending to {self.subject} failed with {name}.", "refused")


def carry_out(
    work: Callable[[Attempt], None], *, count: int, seconds: float, subject: str
) -> list[DeliveryError | None]:
    """The outcome of each of the `count` messages that `work` sends."""
    import threading

    attempt = Attempt(seconds, subject)
    ending: list[DeliveryError | None] = []

    def run() -> None:
        try:
            work(attempt)
            ending.append(None)
        except Exception as error:
            ending.append(attempt.explain(error))

    thread = threading.Thread(target=run, name="ocarina-send", daemon=True)
    try:
        thread.start()
    except RuntimeError as error:
        return [DeliveryError(f"Nothing was sent to {subject}: {error}.", "later")] * count
    thread.join(seconds)
    of_the_rest = ending[0] if ending else attempt.explain(TimeoutError())
    outcomes = [attempt.outcomes.get(index, of_the_rest) for index in range(count)]
    attempt.hang_up()
    return outcomes
