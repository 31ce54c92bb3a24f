"""Tells you when a page has changed. `core.state` remembers it between runs."""

import hashlib
from urllib.request import urlopen

import core.report

chord = {"schedule": "every hour", "input": "https://example.org/", "timeout": "1m"}


def main() -> str:
    url = core.run.input
    with urlopen(url, timeout=30) as response:
        fingerprint = hashlib.sha256(response.read()).hexdigest()

    before = core.state.get(url)
    core.state[url] = fingerprint
    if before is None:
        return "first look"
    if before == fingerprint:
        return "unchanged"
    core.report.send("A page has changed", url)
    return "changed"
