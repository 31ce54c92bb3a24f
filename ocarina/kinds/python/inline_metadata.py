"""The `# /// script` block of PEP 723."""

from importlib.util import decode_source

from ocarina.kinds import Source
from ocarina.model.errors import did_you_mean

_KEYS = ("dependencies", "requires-python", "tool")
# The memory that tomllib takes for a dotted key grows with the square of its length.
_MAX_BLOCK = 8 * 1024


def read_inline_metadata(source: Source, content: bytes) -> tuple[list[str], str | None]:
    """The dependencies, and the Python versions that are asked for."""
    if b"# /// script" not in content:
        return [], None
    import tomllib

    lines = [line.rstrip() for line in decode_source(content).split("\n")]
    openings = [number for number, line in enumerate(lines, 1) if line == "# /// script"]
    if not openings:
        return [], None
    if len(openings) > 1:
        raise source.error(openings[1], "this is a second `# /// script` block. Join the two.")
    opening = openings[0]
    block = _block(source, lines, opening)
    if len(block) > _MAX_BLOCK:
        raise source.error(
            opening,
            f"the `# /// script` block is larger than the limit of {_MAX_BLOCK >> 10} KiB. Put the "
            'packages in a file, and write requirements = ["-r requirements.txt"] instead.',
        )
    try:
        # Blank lines in front make TOML's line numbers those of the file.
        metadata = tomllib.loads("\n" * opening + block)
    except (ValueError, RecursionError) as error:
        raise source.error(opening, f"the `# /// script` block is not TOML: {error}") from None
    for key in metadata.keys() - _KEYS:
        raise source.error(opening, f"unknown key {key!r} in the block.{did_you_mean(key, _KEYS)}")
    dependencies = metadata.get("dependencies", [])
    requires_python = metadata.get("requires-python")
    if not isinstance(dependencies, list) or not all(isinstance(d, str) for d in dependencies):
        raise source.error(opening, '`dependencies` must be a list, such as ["requests>=2"].')
    if not isinstance(requires_python, str | None):
        raise source.error(opening, '`requires-python` must be text, such as ">=3.11".')
    return dependencies, requires_python


def _block(source: Source, lines: list[str], opening: int) -> str:
    comments = []
    for line in lines[opening:]:
        if line != "#" and not line.startswith("# "):
            break
        comments.append(line[2:])
    if "///" not in comments:
        raise source.error(
            opening, "the `# /// script` block is never closed. End it with `# ///`."
        )
    closing = len(comments) - 1 - comments[::-1].index("///")
    return "\n".join(comments[:closing])
