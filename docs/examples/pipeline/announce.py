"""The last step. If an earlier one fails, this is skipped and you get one alert."""

import core.report

chord = {"after": "pipeline/total"}


def main() -> None:
    totals = core.run.upstream["pipeline/total"]
    core.report.send("Sales", "\n".join(f"{shop}: {totals[shop]}" for shop in sorted(totals)))
