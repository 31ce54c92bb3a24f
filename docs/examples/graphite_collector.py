"""Sends load and free disk space to Graphite. Needs `ocarina install --every-minute`."""

import os
import shutil

import core.report

chord = {"schedule": "every 5 minutes", "timeout": "30s", "alertAfter": 3}


def main(now: core.Now) -> None:
    disk = shutil.disk_usage("/")
    points = {"load": os.getloadavg()[1], "disk.free": disk.free, "disk.total": disk.total}
    for name, value in points.items():
        core.report.sendToGraphite(f"machine.{name}", value, timestamp=now.datetime)
