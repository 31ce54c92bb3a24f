"""Options in JSON, as people type and save them."""

import pytest

from ocarina.discovery import discover
from ocarina.model.settings import Settings


def read(home, name, text):
    home.write(name, "").write_bytes(text.encode())
    (chord,) = discover(Settings(str(home.path), {}, inherited={})).values()
    return chord


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("job/task.json", '{"Command": "true", "RETRYDELAY": "1m", "Input": {"Key": "Zoë"}}'),
        ("job.sh", '#!/bin/sh\n# Chord: {"RetryDelay": " 1M ", "INPUT": {"Key": "Zoë"}}'),
    ],
)
def test_an_option_may_be_in_any_letter_case_and_its_data_keeps_its_own(home, name, text):
    assert read(home, name, text).declared == {"retry_delay": 60, "input": {"Key": "Zoë"}}


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('#!/bin/sh\n# chord: {"retries": 1, "Retries": 2}', "line 2: 'retries' is given twice"),
        ('#!/bin/sh\n# chord: {\n# "Timeout": "soon"}', "line 3: option 'timeout'"),
        ("#!/bin/sh\r# chord: {}\recho hello\r", "line 1: its lines end in CR alone"),
    ],
)
def test_what_is_in_doubt_is_named(home, text, words):
    assert f"job.sh, {words}" in read(home, "job.sh", text).fault
