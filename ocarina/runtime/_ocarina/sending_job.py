"""Plays a job that sends to SQS or Kinesis. Asked questions, it only says whether it could."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING, Any

from .performing import Refusal, perform, request

if TYPE_CHECKING:
    from ..core import report
else:
    from core import report


def main(arguments: list[str]) -> None:
    service, destination, path = arguments

    def load() -> list[Any]:
        problem = report._facts(service).get("problem")
        if problem and not request()["rehearsal"]:
            raise Refusal(problem)
        with open(path, "rb") as file:
            pairs = json.load(file)
        return pairs or [(None, {"job": request()["name"], "time": request()["now"]})]

    def play(pairs: list[Any]) -> str | None:
        if "questions" in request():
            return ""
        for key, value in pairs:
            if service == "sqs":
                report.sendToSQS(value, destination, attributes={"key": key} if key else None)
            else:
                report.sendToKinesis(value, destination, key=key)
        return None

    perform(load, play, path)
