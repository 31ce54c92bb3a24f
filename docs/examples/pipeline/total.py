"""The second step runs in the same tick, once the first has succeeded."""

from collections import Counter

import core

chord = {"after": "pipeline/extract"}


def main() -> dict[str, int]:
    totals: Counter[str] = Counter()
    for sale in core.run.upstream["pipeline/extract"]:
        totals[sale["shop"]] += int(sale["amount"])
    return dict(totals)
