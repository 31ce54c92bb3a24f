"""From bytes to YAML's nodes, within limits. Nodes keep their lines, and their text as written."""

import yaml

from ocarina.kinds import Source

MAX_DEPTH = 50
MAX_EXPANDED_BYTES = 16 * 2**20
_BYTES_FOR_A_VALUE = 16
_TOO_DEEP = f"it is nested deeper than the limit of {MAX_DEPTH} levels. Flatten it."

_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


def parse(source: Source, content: bytes) -> list[yaml.Node]:
    """The root of each document."""
    try:
        _check_limits(source, content)
        return list(yaml.compose_all(content, _LOADER))
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else None
        raise source.error(line, _explain(error)) from None
    except yaml.reader.ReaderError as error:
        line = content.count(b"\n", 0, error.position) + 1
        raise source.error(line, "this is not UTF-8 text. Save the file as UTF-8.") from None


def _explain(error: yaml.MarkedYAMLError) -> str:
    if "exceeded maximum nesting" in (error.problem or ""):  # The parser looks ahead of us.
        return _TOO_DEEP
    context = ""
    if error.context and error.context_mark:
        context = f", {error.context} from line {error.context_mark.line + 1}"
    return (
        f"this is not valid YAML ({error.problem}{context}). Use plain spaces, not tabs or "
        "no-break spaces, and put quotes around a value that starts with * or @, or has a colon "
        "and a space in it."
    )


def _check_limits(source: Source, content: bytes) -> None:
    """Measures the file as if its aliases were written out, before anything recurses into it."""
    size = 0
    anchors: dict[str | None, tuple[int, int]] = {}  # size and height
    opened: list[tuple[str | None, int]] = []  # anchor, and the size before it
    heights = [0]
    for event in yaml.parse(content, _LOADER):
        height, line = 0, event.start_mark.line + 1 if event.start_mark else None
        if isinstance(event, yaml.ScalarEvent):
            anchors[event.anchor] = (_BYTES_FOR_A_VALUE + len(event.value), 0)
            size += anchors[event.anchor][0]
        elif isinstance(event, yaml.CollectionStartEvent):
            anchors.pop(event.anchor, None)
            opened.append((event.anchor, size))
            heights.append(0)
            size += _BYTES_FOR_A_VALUE
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, before = opened.pop()
            height = heights.pop() + 1
            anchors[anchor] = (size - before, height)
        elif isinstance(event, yaml.AliasEvent):
            if event.anchor not in anchors:
                raise source.error(
                    line,
                    f"the alias *{event.anchor} names no value that ends above it. "
                    "Correct it, or if it is text, put it in quotes.",
                )
            added, height = anchors[event.anchor]
            size += added
        heights[-1] = max(heights[-1], height)
        if len(opened) + height > MAX_DEPTH:
            raise source.error(line, _TOO_DEEP)
        if size > MAX_EXPANDED_BYTES:
            raise source.error(
                line,
                f"with its aliases written out, it passes the limit of {MAX_EXPANDED_BYTES >> 20} "
                "MiB or a million values. Repeat less, or split the file.",
            )
