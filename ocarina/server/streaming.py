"""Following a triggered run as JSON lines. It reads the ledger, so anyone may play the run."""

import json
import time
from collections.abc import AsyncIterator
from typing import Any

import anyio
from starlette.responses import StreamingResponse

from ocarina.engine.session import Session
from ocarina.engine.views import run_json
from ocarina.engine.webhooks import utc_text, webhook_payload
from ocarina.model.run import Run
from ocarina.server.site import Site

_SHORTEST_WAIT, _LONGEST_WAIT = 0.02, 0.25
_KEEP_ALIVE = 20
"""Proxies hang up on a stream that is silent for long."""


def stream(site: Site, run: Run, media_type: str = "application/x-ndjson") -> StreamingResponse:
    return StreamingResponse(_lines(site, run), 200, {"X-Accel-Buffering": "no"}, media_type)


async def _lines(site: Site, run: Run) -> AsyncIterator[str]:
    yield _text([_event("start", run.chord) | {"id": run.id}])
    follower, wait, spoke = _Follower(run), _SHORTEST_WAIT, time.monotonic()
    while True:
        is_last_look = site.is_closing
        events = await site.in_session(follower.news)
        if not follower.is_done and is_last_look:
            events.append(_event("status", f"Ocarina is stopping. Run {run.id} stays queued."))
        if not events and time.monotonic() - spoke > _KEEP_ALIVE:
            events.append(_event("status", follower.run.outcome))
        if events:
            spoke = time.monotonic()
            yield _text(events)
        if follower.is_done or is_last_look:
            return
        await anyio.sleep(wait)
        wait = min(wait * 1.5, _LONGEST_WAIT)


class _Follower:
    def __init__(self, run: Run) -> None:
        self.run = run
        self.is_done = False
        self._sent = ""

    def news(self, session: Session) -> list[dict[str, Any]]:
        events = []
        for run in session.ledger.history.attempts(self.run):
            if run.id < self.run.id:
                continue
            if run.id > self.run.id:
                failed = f"Attempt {self.run.attempt} failed: {self.run.error_message}"
                events.append(_event("status", failed))
                self._sent = ""
            self.run, row = run, run_json(session, run)
            events += (_event("output", line) for line in self._new_lines(row["output"]))
            if run.outcome not in ("waiting", "running", "failed_retry"):
                self.is_done = True
                text = row["result"] if run.outcome == "success" else run.error_message
                events.append(webhook_payload(run, text))
        return events

    def _new_lines(self, output: str) -> list[str]:
        """Once the middle of a long output is cut, the rest is held back until the run ends."""
        if output.startswith(self._sent):
            new = output[len(self._sent) :]
        elif self.run.outcome == "running":
            return []
        else:
            pairs = enumerate(zip(output, self._sent, strict=False))
            same = next((place for place, (now, before) in pairs if now != before), len(output))
            new = output[output.rfind("\n", 0, same) + 1 :]
        self._sent = output
        return new.removesuffix("\n").split("\n") if new else []


def _event(kind: str, text: str) -> dict[str, Any]:
    return {"date": utc_text(time.time()), "type": kind, "text": text}


def _text(events: list[dict[str, Any]]) -> str:
    return "".join(f"{json.dumps(event)}\n" for event in events)
