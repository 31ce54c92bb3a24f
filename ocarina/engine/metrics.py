"""Prometheus metrics, from totals that outlast the history."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import accumulate

from prometheus_client import CollectorRegistry, generate_latest
from prometheus_client.core import (
    CounterMetricFamily,
    GaugeMetricFamily,
    HistogramMetricFamily,
    Metric,
)
from prometheus_client.registry import Collector
from prometheus_client.utils import floatToGoString

from ocarina.engine.alerts import note_own_problem
from ocarina.engine.session import Session
from ocarina.ledger.standings import DURATION_BUCKETS, Standing
from ocarina.model.errors import OcarinaError
from ocarina.model.files import locked, replace_file
from ocarina.model.settings import Settings

CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"
_LABELS = ("job_id", "job_name")


def metrics_text(session: Session) -> str:
    registry = CollectorRegistry()
    registry.register(_Totals(session))
    return generate_latest(registry).decode()


def write_textfile(session: Session) -> None:
    """A failure is told to the owner, and stops nothing."""
    settings = session.settings
    path = os.path.realpath(settings.path(settings.get("metrics", "textfile")))
    try:
        if os.path.exists(path) and not os.path.isfile(path):
            raise OcarinaError("It is not a file. Name one that ends in .prom")
        os.makedirs(os.path.dirname(path), exist_ok=True)
        # Else a slow tick could put older counts over a later one's.
        with locked(os.path.join(settings.var_folder(), "metrics.lock")):
            replace_file(path, metrics_text(session).encode(), mode=0o644)
        os.chmod(path, 0o644)  # whatever the umask: the exporter runs as another user
    except (OSError, OcarinaError) as error:
        cause = (error.strerror if isinstance(error, OSError) else None) or str(error)
        text = (
            f"The metrics cannot be written to {path}: {cause.rstrip('.')}. "
            "See [metrics] in config/main.ini."
        )
        session.console.error(text)
        note_own_problem(session, "Ocarina cannot write its metrics", text)


def read_prefix(settings: Settings) -> str:
    prefix: str = settings.get("metrics", "prefix", "ocarina")
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", prefix):
        raise OcarinaError(
            f"[metrics] prefix is {prefix!r}, which cannot begin a metric's name. "
            "Use letters, digits and _, with no digit first."
        )
    return prefix.removesuffix("_")


class _Totals(Collector):
    def __init__(self, session: Session) -> None:
        self._session = session

    def collect(self) -> Iterator[Metric]:
        ledger, chords = self._session.ledger, self._session.chords
        prefix = read_prefix(self._session.settings)
        failures = CounterMetricFamily(
            f"{prefix}_job_failures", "Runs that failed for good.", labels=_LABELS
        )
        durations = HistogramMetricFamily(
            f"{prefix}_job_execution_seconds", "How long each attempt took.", labels=_LABELS
        )
        successes = GaugeMetricFamily(
            f"{prefix}_job_last_success_timestamp_seconds",
            "When the last successful run started, or 0.",
            labels=_LABELS,
        )
        counts: dict[tuple[str, float], int] = {}
        sums: dict[str, float] = defaultdict(float)
        for name, up_to, count, seconds in ledger.standings.durations():
            counts[name, up_to] = count
            sums[name] += seconds
        standings = ledger.standings.all()
        bounds = list(map(floatToGoString, DURATION_BUCKETS))
        for name in sorted(chords.keys() | standings.keys()):
            standing = standings.get(name) or Standing(name)
            job_name = chords[name].job_name if name in chords else None
            labels = (name, job_name or standing.job_name or name)
            failures.add_metric(labels, standing.failures)
            so_far = accumulate(counts.get((name, up_to), 0) for up_to in DURATION_BUCKETS)
            durations.add_metric(labels, list(zip(bounds, so_far, strict=True)), sums[name])
            if name in chords:  # One that was removed must not look overdue for ever.
                successes.add_metric(labels, standing.last_success or 0)
        yield from (failures, durations, successes)
        yield GaugeMetricFamily(
            f"{prefix}_last_tick_timestamp_seconds",
            "When the last tick began, or 0.",
            ledger.meta.last_tick or 0,
        )
