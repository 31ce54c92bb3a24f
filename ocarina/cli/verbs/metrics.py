"""Print metrics in Prometheus's text format.

With `textfile` set under [metrics], each tick also writes them to that file.

examples:
  ocarina metrics
  ocarina metrics | promtool check metrics
"""

import argparse
import sys

from ocarina.cli.common import open_session, print_json
from ocarina.model.settings import Settings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """It has none of its own."""


def run(args: argparse.Namespace, settings: Settings) -> int:
    from prometheus_client.parser import text_string_to_metric_families

    from ocarina.engine.metrics import metrics_text

    with open_session(args, settings) as session:
        text = metrics_text(session)
    if args.json:
        print_json(
            {"name": sample.name, "labels": sample.labels, "value": sample.value}
            for family in text_string_to_metric_families(text)
            for sample in family.samples
        )
    else:
        sys.stdout.buffer.write(text.encode())
    return 0
