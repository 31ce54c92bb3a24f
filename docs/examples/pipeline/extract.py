"""The first step: what `main` returns goes to the chords that run after it."""

import csv

import core

chord = {"schedule": "every day at 6am", "input": "sales.csv", "retries": 2}


def main() -> list[dict[str, str]]:
    with open(core.run.input, newline="", encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))
