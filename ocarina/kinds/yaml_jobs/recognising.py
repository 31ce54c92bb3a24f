"""Telling a file of jobs from data by its text alone, where parsing would be wasted or fails."""

import re

from ocarina.kinds import MAX_FILE_BYTES, Source

SIGNS_IN_A_JOB = ("interval", "schedule", "command", "retry", "after", "notify_on_success")
SIGNS_IN_A_FILE = ("jobs_register_module", "database_path", "metrics_enabled")
"""Other programs have lists called `jobs` too. One of these keys shows that it is ours."""

_COLON = r"""["']?[ \t]*:"""
_JOB_LIST = "job[_-]?list"
# The first key of a file may be indented, or follow a brace.
_TOP_LEVEL = r"""(?:^|\A(?:[ \t]*(?:\#.*|---)?\n)*+[\s{]*+)["']?"""


def start_of(source: Source) -> str:
    """A rough text to look for keys in. Without its NULs, UTF-16 reads as ASCII."""
    with open(source.path, "rb") as file:
        content = file.read(MAX_FILE_BYTES)
    return content.replace(b"\0", b"").replace(b"\r", b"\n").decode("ascii", "ignore").lower()


def mentions_jobs(text: str) -> bool:
    return bool(re.search(f"job(?:s|[_-]?list){_COLON}", text)) or seems_meant_as_jobs(text)


def seems_meant_as_jobs(text: str) -> bool:
    def has(pattern: str) -> bool:
        return bool(re.search(pattern, text, re.MULTILINE))

    if "job" not in text:
        return False
    if has(rf"{_TOP_LEVEL}(?:{_JOB_LIST}|jobs_register_module)\b"):
        return True
    is_a_list = has(rf"""{_TOP_LEVEL}jobs["' \t]*+:?(?:\s|\#.*)*+(?:[-\[]|(?:id|name){_COLON})""")
    return is_a_list and has(rf"\b(?:{'|'.join(SIGNS_IN_A_JOB + SIGNS_IN_A_FILE)}){_COLON}")
