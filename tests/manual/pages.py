"""The manual's pages, as a Markdown parser sees them."""

import re
from functools import cache
from typing import NamedTuple

from markdown_it import MarkdownIt

from tests.support.home import CHECKOUT

README = CHECKOUT / "README.md"
DOCS = CHECKOUT / "docs"
PAGES = [README, CHECKOUT / "CHANGELOG.md", *sorted(DOCS.glob("*.md"))]


class Block(NamedTuple):
    page: str
    line: int
    language: str
    text: str

    def __str__(self):
        return f"{self.page}:{self.line}"

    @property
    def file(self):
        """The path that a comment in the first line gives it, if any."""
        found = re.match(r"# ((?:chords|config)/[\w./]+)", self.text)
        return found and found[1]


@cache
def _tokens(page):
    return MarkdownIt("commonmark").enable("table").parse(page.read_text(encoding="utf-8"))


def blocks(*languages, pages=PAGES):
    """The fenced blocks in those languages; without any, all."""
    return [
        Block(page.name, token.map[0] + 1, token.info, token.content)
        for page in pages
        for token in _tokens(page)
        if token.type == "fence" and (not languages or token.info in languages)
    ]


def block_with(page, words):
    (found,) = [block for block in blocks(pages=[DOCS / page]) if words in block.text]
    return found


def _inline(tokens):
    return [child for token in tokens for child in token.children or ()]


def _code(tokens):
    return [token.content for token in _inline(tokens) if token.type == "code_inline"]


def section(page, heading=None):
    """The tokens from that heading to the next of its rank or above; by default, all."""
    tokens = _tokens(page)
    if heading is None:
        return tokens
    headings = [at for at, token in enumerate(tokens) if token.type == "heading_open"]
    (start,) = [at for at in headings if tokens[at + 1].content == heading]
    ends = [at for at in headings if at > start and tokens[at].tag <= tokens[start].tag]
    return tokens[start : min(ends, default=None)]


def code_spans(page, heading=None):
    return _code(section(page, heading))


def rows(page, heading=None):
    """For each row in the body of a table, the code spans of each cell."""
    found, tokens = [], section(page, heading)
    for at, token in enumerate(tokens):
        if token.type == "tr_open":
            found.append([])
        elif token.type == "td_open":
            found[-1].append(_code([tokens[at + 1]]))
    return [row for row in found if row]


def terms(page, heading=None):
    """The code spans in the first column of tables: the things that have a row of their own."""
    return [span for row in rows(page, heading) for span in row[0]]


def links(page, heading=None):
    targets = (
        token.attrGet("href") or token.attrGet("src") for token in _inline(section(page, heading))
    )
    return list(filter(None, targets))


def anchors(page):
    """As GitHub makes them from headings."""
    tokens = _tokens(page)
    titles = (
        "".join(child.content for child in tokens[at + 1].children)
        for at, token in enumerate(tokens)
        if token.type == "heading_open"
    )
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def transcript(block):
    """A `console` block, as pairs of a command and what it is shown to print."""
    _, *parts = re.split(r"(?m)^\$ ", block.text.replace("\\\n", ""))
    return [part.partition("\n")[::2] for part in parts]


def shows(shown, printed):
    """Whether `printed` holds that text. Lines may break anywhere, and … stands for anything."""
    pieces = (re.escape(" ".join(piece.split())) for piece in shown.split("…"))
    return bool(re.search(".*".join(pieces), " ".join(printed.split())))
