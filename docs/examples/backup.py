"""A nightly archive that is retried, and that a heartbeat service expects to hear from.

Put BACKUP_HEARTBEAT=https://hc-ping.com/... in chords/.env.
"""

import tarfile
from pathlib import Path

import core

chord = {
    "schedule": "every day at 3am",
    "catchUp": "latest",
    "timeout": "2h",
    "retries": 3,
    "retryDelay": "10s",
    "heartbeat": {"env": "BACKUP_HEARTBEAT"},
    "input": {"from": "~/Documents", "to": "/mnt/backup"},
}
KEEP = 14


def main(now: core.Now) -> str:
    source, target = (Path(core.run.input[key]).expanduser() for key in ("from", "to"))
    archive = target / f"backup-{now.date}.tar.gz"
    if core.run.rehearsal:
        return f"would write {archive}"

    # Under another name until it is whole, so that a failure never looks like a backup.
    draft = target / "backup.partial"
    with tarfile.open(draft, "w:gz") as tar:
        tar.add(source, source.name)
    draft.replace(archive)
    for old in sorted(target.glob("backup-????-??-??.tar.gz"))[:-KEEP]:
        old.unlink()
    return str(archive)
