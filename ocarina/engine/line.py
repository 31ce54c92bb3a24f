"""Talking to the broker in a thread, so that a slow or dead one holds nothing up."""

import time
from collections.abc import Callable
from concurrent.futures import Future
from threading import Thread

from ocarina.engine.link import BrokerDown, Link, Requests, Scene
from ocarina.engine.session import Session
from ocarina.model.errors import OcarinaError
from ocarina.model.settings import Settings


class Line:
    """Its owner starts one exchange at a time."""

    def __init__(self, session: Session, on_news: Callable[[str], None] | None = None) -> None:
        self._session = session
        self._on_news = on_news
        self._link: Link | None = None
        self._settings: Settings | None = None

    def start(self, requests: Requests, delay: float = 0) -> Future[Scene]:
        future: Future[Scene] = Future()

        def exchange() -> None:
            time.sleep(delay)
            try:
                future.set_result(self._connected().exchange(requests))
            except OcarinaError as error:
                future.set_exception(error)
            except Exception as error:  # Whatever it is, it must not end the local chords' tick.
                future.set_exception(BrokerDown(f"The workers cannot be reached: {error!r}"))

        # Not an executor, whose threads the interpreter waits for at exit.
        Thread(target=exchange, daemon=True).start()
        return future

    def close(self) -> None:
        link, self._link = self._link, None
        if link:
            link.close()

    def _connected(self) -> Link:
        settings = self._session.settings
        if self._link and settings is self._settings:
            return self._link
        self.close()
        if not self._session.connect:
            raise OcarinaError("Workers cannot be reached from here.")
        link = self._link = self._session.connect(settings)
        self._settings = settings
        if self._on_news:
            link.watch(self._on_news)
        return link
