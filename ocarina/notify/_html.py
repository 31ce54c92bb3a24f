"""The two forms of a mail's body, each made from the other."""

import html
import re
from html.parser import HTMLParser

_BLOCKS = "blockquote div dl dt dd h1 h2 h3 h4 h5 h6 hr li ol p pre section table tr ul"
_INLINE = "a b big body br center code em font html i img s small span strong sub sup td th tt u"
# Only real tags count: <module> in a traceback and <ann@example.org> are text.
_NAMES = "|".join(f"{_BLOCKS} {_INLINE}".split())
_TAG = re.compile(
    rf"<!doctype html|</(?:{_NAMES})\s*>|<(?:br|hr|p|li)\s*/?>|<(?:{_NAMES})\s+[\w-]+\s*=",
    re.IGNORECASE,
)


def is_html(body: str) -> bool:
    return bool(_TAG.search(body))


def as_html(text: str) -> str:
    lines = "<br>".join(html.escape(text).splitlines())
    return f'<div style="white-space: pre-wrap">{lines}</div>'


def as_text(markup: str) -> str:
    reader = _TextReader()
    reader.feed(markup)
    reader.close()
    lines = "\n".join(line.rstrip() for line in "".join(reader.pieces).splitlines())
    return re.sub(r"\n{3,}", "\n\n", lines).strip("\n")


class _TextReader(HTMLParser):
    _UNSEEN = ("script", "style", "title")
    _BREAKING = frozenset(_BLOCKS.split())

    def __init__(self) -> None:
        super().__init__()
        self.pieces = ["\n"]
        self.unseen = False
        self.preformatted = False
        self.link = ""

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._edge(tag, opens=True)
        if tag == "a":
            self.link = dict(attrs).get("href") or ""
        elif tag == "img":
            self.handle_data(dict(attrs).get("alt") or "")
        elif mark := {"br": "\n", "li": "- "}.get(tag):
            self.pieces.append(mark)

    def handle_endtag(self, tag: str) -> None:
        self._edge(tag, opens=False)
        if tag == "a" and "://" in self.link and self.link != self.pieces[-1]:
            self.pieces.append(f" ({self.link})")
        elif mark := {"td": "\t", "th": "\t", "p": "\n"}.get(tag):
            self.pieces.append(mark)

    def handle_data(self, data: str) -> None:
        if not self.preformatted:
            data = re.sub(r"\s+", " ", data)
            data = data.lstrip() if self.pieces[-1][-1].isspace() else data
        if data and not self.unseen:
            self.pieces.append(data)

    def parse_marked_section(self, i: int, report: int = 0) -> int:
        # As browsers read "<![". The inherited method raises on all but a few keywords.
        return self.parse_bogus_comment(i, False)

    def _edge(self, tag: str, *, opens: bool) -> None:
        if tag in self._UNSEEN:
            self.unseen = opens
        if tag == "pre":
            self.preformatted = opens
        if tag in self._BREAKING and not self.pieces[-1].endswith("\n"):
            self.pieces.append("\n")
