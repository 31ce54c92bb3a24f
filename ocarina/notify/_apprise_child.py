"""A script that sends one notification: JSON in on stdin, JSON out on the last line of stdout."""

import io
import json
import logging
import signal
import sys

import apprise


def main() -> None:
    signal.alarm(60)  # In case the runner is killed and cannot end this process.
    request = json.load(sys.stdin)
    warnings = io.StringIO()
    logging.basicConfig(stream=warnings, level=logging.WARNING, format="%(message)s")
    service = apprise.Apprise.instantiate(request["url"])
    sent = False
    if service is not None:
        # Left alone, Apprise sends too long a text whole, and the service refuses it.
        if service.overflow_mode == apprise.OverflowMode.UPSTREAM:
            service.overflow_mode = apprise.OverflowMode.TRUNCATE
        sent = bool(
            apprise.Apprise(service).notify(
                title=request["title"],
                body=request["body"].strip() or request["title"],
                body_format=apprise.NotifyFormat.TEXT,
            )
        )
    report = {"understood": service is not None, "sent": sent, "warnings": warnings.getvalue()}
    print("\n" + json.dumps(report))


if __name__ == "__main__":
    main()
