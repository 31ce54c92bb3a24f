"""Mails the files that are new in a folder since the last digest."""

from datetime import timedelta
from html import escape
from pathlib import Path

import core.report

chord = {
    "schedule": "every weekday at 8:00",
    "catchUp": "latest",
    "input": {"folder": "~/Downloads", "to": "me@example.org"},
}


def main(now: core.Now) -> int:
    since = core.run.last_success or now.datetime - timedelta(days=1)
    folder = Path(core.run.input["folder"]).expanduser()
    new = sorted(f.name for f in folder.iterdir() if f.lstat().st_mtime > since.timestamp())
    if new:
        items = "".join(f"<li>{escape(name)}</li>" for name in new)
        subject = f"{len(new)} new in {folder.name}"
        core.report.sendMail(core.run.input["to"], subject, f"<ul>{items}</ul>")
    return len(new)
