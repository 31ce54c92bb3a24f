"""How things look: tables and colour on a terminal, plain text in a pipe.

Nothing that is passed in is read as markup, and no control character gets through.
"""

import os
import re
import sys
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime, tzinfo
from functools import cache
from itertools import groupby
from typing import TYPE_CHECKING, NamedTuple, TextIO

from ocarina.timing.durations import format_duration

if TYPE_CHECKING:
    from rich.console import Console
    from rich.segment import Segment
    from rich.text import Text

STYLES = {
    **dict.fromkeys(("ok", "success"), "green"),
    **dict.fromkeys(("failing", "broken", "failed_final"), "red"),
    **dict.fromkeys(("paused", "postponed", "failed_retry", "missed"), "yellow"),
    **dict.fromkeys(("running", "waiting"), "cyan"),
    **dict.fromkeys(("new", "skipped"), "dim"),
}
"""The style of each state of a chord and outcome of a run."""

_NARROW = 72
_LONGEST_NOTE = 220
_MOST_ROWS_LAID_OUT = 1000
"""rich takes seconds over more, so longer tables are plain."""
# Controls, line separators, the marks that reorder text, and bytes that were not UTF-8.
_UNSAFE = re.compile("[\0-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


class Styled(NamedTuple):
    text: str
    style: str = ""
    """As rich names it: "bold red"."""


Cell = str | Styled | list[Styled]


def clean(text: str, *, keep: str = "") -> str:
    """The text with each control character, but those in `keep`, written as an escape."""
    return _UNSAFE.sub(lambda found: found[0] if found[0] in keep else ascii(found[0])[1:-1], text)


def without_colour(output: str) -> str:
    """A program's output without the codes that coloured it, and with plain line ends."""
    return re.sub(r"\x1b\[[0-9;]*[mK]", "", output).replace("\r\n", "\n").replace("\r", "\n")


def first_line(text: str, folder: str | None = None) -> str:
    """Short enough to stand beside a row. Paths within `folder` lose that part."""
    line, _, rest = text.strip().partition("\n")
    if line.endswith(":"):  # It only announces the cause.
        line = " ".join([line, *rest.split()])
    if folder:
        line = line.replace(os.path.join(folder, ""), "")
    return line if len(line) <= _LONGEST_NOTE else f"{line[:_LONGEST_NOTE]}..."


def state(word: str) -> Styled:
    """A state or an outcome, in its colour."""
    return Styled(word, STYLES.get(word, ""))


def local_time(at: float, zone: tzinfo) -> str:
    """Such as "Thu 2027-03-25 09:00", with seconds only if there are any."""
    return f"{datetime.fromtimestamp(at, zone):%a %Y-%m-%d %H:%M:%S}".removesuffix(":00")


def relative_time(at: float, now: float) -> str:
    """Such as "in 3h 20m" or "5m ago"."""
    seconds = round(abs(at - now))
    if not seconds:
        return "now"
    length = format_duration(seconds if seconds < 60 else round(seconds / 60) * 60)
    return f"in {length}" if at > now else f"{length} ago"


def say(*parts: Cell, stderr: bool = False) -> None:
    """Prints the parts as one paragraph. Line breaks and tabs in them are kept."""
    stream = sys.stderr if stderr else sys.stdout
    pieces = [piece for part in parts for piece in _pieces(part)]
    if _is_terminal(stream):
        # The terminal does the wrapping, so that a path or command can be copied whole.
        _console(stream).print(_text(pieces, keep="\n\t"), soft_wrap=True)
    else:
        _write(stream, _plain(pieces, keep="\n\t"))


def explain(*parts: Cell, stderr: bool = False) -> None:
    """As `say`, but for prose: on a terminal, lines break between words."""
    stream = sys.stderr if stderr else sys.stdout
    if _is_terminal(stream):
        text = _text([piece for part in parts for piece in _pieces(part)], keep="\n\t")
        _console(stream).print(text)
    else:
        say(*parts, stderr=stderr)


def warn(text: str, *, stderr: bool = True) -> None:
    """Its first line is prose. Further ones, such as a command to copy, are not broken."""
    first, _, rest = text.partition("\n")
    explain(Styled("Warning: ", "bold yellow"), first, stderr=stderr)
    if rest:
        say(rest, stderr=stderr)


def table(
    headers: Sequence[str],
    rows: Iterable[Sequence[Cell]],
    *,
    wrap: Collection[str] = (),
    notes: Sequence[str] = (),
) -> None:
    """On a narrow terminal the columns named in `wrap` give way; by default, any may.

    A row's note stands under it on a terminal, and at its end in a pipe.
    """
    rows = list(rows)
    if not _is_terminal(sys.stdout) or len(rows) > _MOST_ROWS_LAID_OUT:
        if any(notes):
            headers = [*headers, "note"]
            rows = [[*row, note] for row, note in zip(rows, notes, strict=True)]
        _plain_table(headers, rows)
        return
    from rich.padding import Padding
    from rich.segment import SegmentLines
    from rich.style import Style
    from rich.table import Table

    console = _console(sys.stdout)
    laid_out = Table(box=None, pad_edge=False, header_style="bold")
    for header in headers:
        is_rigid = bool(wrap) and header not in wrap and console.width >= _NARROW
        laid_out.add_column(header.upper(), overflow="fold", no_wrap=is_rigid)
    for index, row in enumerate(rows):
        laid_out.add_row(*map(_text, row), style=Style(meta={"row": index}))
    # rich has no cell that spans columns, so the notes go in between the lines that it lays out.
    lines = console.render_lines(laid_out, pad=False, new_lines=True)
    for place, its_lines in groupby(lines, _row_of):
        console.print(SegmentLines(its_lines), end="")
        if notes and place is not None and notes[place]:
            console.print(Padding(_text(Styled(notes[place], "dim")), (0, 0, 0, 2), expand=False))


def _row_of(line: "list[Segment]") -> int | None:
    style = line[0].style
    return style.meta.get("row") if style else None


def side_by_side(blocks: Sequence[Sequence[Cell]]) -> None:
    """Blocks of lines, as many abreast as the terminal has room for."""
    if not _is_terminal(sys.stdout):
        _write(sys.stdout, "\n\n".join("\n".join(_plain(c).rstrip() for c in b) for b in blocks))
        return
    from rich.columns import Columns
    from rich.text import Text

    texts = [Text("\n").join(map(_text, block)) for block in blocks]
    _console(sys.stdout).print(Columns(texts, padding=(0, 4, 1, 0)))


@contextmanager
def progress(text: str) -> Iterator[Callable[[str], None]]:
    """A spinner on stderr, if that is a terminal. What it yields changes the spinner's text."""
    if not _is_terminal(sys.stderr):
        yield lambda _: None
        return
    from rich.live import Live
    from rich.spinner import Spinner

    console = _console(sys.stderr)
    spinner = Spinner("line" if console.options.ascii_only else "dots", _text(text))
    with Live(spinner, console=console, transient=True, redirect_stdout=sys.stdout.isatty()):
        yield lambda newer: spinner.update(text=_text(newer))


def _is_terminal(stream: TextIO) -> bool:
    return stream.isatty() and os.environ.get("TERM") != "dumb"


@cache
def _console(stream: TextIO) -> "Console":
    from rich.console import Console

    colours = None if os.environ.get("NO_COLOR") else "auto"
    return Console(
        stderr=stream is sys.stderr,
        color_system=colours,  # type: ignore[arg-type]
        markup=False,
        emoji=False,
        highlight=False,
    )


def _pieces(cell: Cell) -> list[Styled]:
    if isinstance(cell, list):
        return cell
    return [Styled(cell) if isinstance(cell, str) else cell]


def _text(cell: Cell, keep: str = "") -> "Text":
    from rich.text import Text

    return Text.assemble(*((_printable(text, keep), style) for text, style in _pieces(cell)))


def _plain(cell: Cell, keep: str = "") -> str:
    text = cell if isinstance(cell, str) else "".join(piece.text for piece in _pieces(cell))
    return _printable(text, keep)


def _printable(text: str, keep: str) -> str:
    if text.isascii() and text.isprintable():
        return text
    encoding = sys.stdout.encoding
    return clean(text, keep=keep).encode(encoding, "backslashreplace").decode(encoding)


def _plain_table(headers: Sequence[str], rows: Sequence[Sequence[Cell]]) -> None:
    lines = [[header.upper() for header in headers], *(list(map(_plain, row)) for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    _write(sys.stdout, "\n".join("  ".join(map(str.ljust, its, widths)).rstrip() for its in lines))


def _write(stream: TextIO, text: str) -> None:
    sys.stdout.flush()  # keeps the order when both streams go to one place
    print(text, file=stream)
