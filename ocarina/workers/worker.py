"""`ocarina worker`: a Celery worker with a thread for each slot, and one that reports."""

import logging
import threading
import time
from collections.abc import Sequence

from celery.exceptions import Reject
from celery.worker import state

from ocarina.engine.console import Console
from ocarina.engine.foreground import catching_signals
from ocarina.engine.link import BrokerDown
from ocarina.model.masking import Mask
from ocarina.model.run import RunError
from ocarina.model.settings import Settings
from ocarina.workers.board import Board, celery_queue
from ocarina.workers.queues import TASK, celery_app
from ocarina.workers.records import Records
from ocarina.workers.reporting import Reporter
from ocarina.workers.stage import Stage

_STALLED = "Runs are queued, but Celery hands over none. Restart this worker."
_TOLD_TWICE = RunError("interrupted", "It was ended, because its worker was stopped.")


def work(settings: Settings, name: str, queues: Sequence[str], slots: int, debug: bool) -> None:
    """Returns when a signal has stopped it."""
    log = Console(Mask(settings.secrets), debug=debug, live=True)
    board, records = Board(settings), Records(settings)
    reporter = Reporter(board, f"{name}/{records.id}", queues, slots)
    stage = Stage(settings, board, records, reporter, log)
    stage.recover()

    def on_signal(_: int) -> None:
        if reporter.state == "listening":
            log.progress("Stopping when the runs have ended. A second signal ends them.")
            reporter.state, state.should_stop = "leaving", 0
        else:
            stage.stop = _TOLD_TWICE

    def play(ticket: str) -> None:
        reporter.last_served = time.monotonic()
        if not stage.take(ticket):
            raise Reject(requeue=True)

    app = celery_app(board, settings.lost_after)
    app.task(play, name=TASK)
    app.set_default()
    _quieten_celery(debug)
    # Threads, since a chord has a process of its own anyway, and so a killed worker leaves
    # no child that plays on.
    consumer = app.WorkController(
        hostname=f"ocarina@{name}",
        queues=list(map(celery_queue, queues)),
        pool_cls="threads",
        concurrency=slots,
        without_gossip=True,
        without_mingle=True,
        without_heartbeat=True,
    )
    done = threading.Event()
    beats = threading.Thread(target=_keep_beating, args=(reporter, settings, log, done))
    beats.start()
    try:
        with catching_signals(on_signal):
            consumer.start()
    finally:
        reporter.state = "left"
        done.set()
        beats.join()


def _keep_beating(
    reporter: Reporter, settings: Settings, log: Console, done: threading.Event
) -> None:
    worker, said, is_last = reporter.worker, "", False
    slots = f"{worker.slots} slot{'s' * (worker.slots > 1)}"
    while True:
        try:
            reporter.beat()
            news = f"Listening on {', '.join(worker.queues)}, with {slots}"
            news = _STALLED if reporter.worker.state == "stalled" else news
        except BrokerDown as error:
            news = str(error)
        except Exception as error:  # Were this thread to end, every run would count as lost.
            news = f"The broker could not be told of this worker: {error!r}"
        if news != said:
            log.progress(said := news)
        if is_last:
            return
        is_last = done.wait(min(1, settings.lost_after / 8))


def _quieten_celery(debug: bool) -> None:
    """It would add a traceback to every outage, of which the beats tell already."""
    logging.basicConfig(format="celery: %(message)s", level="INFO" if debug else "ERROR")
    if not debug:
        logging.getLogger("celery.worker.consumer").setLevel("CRITICAL")
