"""Reading a small file that people edit by hand."""

import io

from ocarina.model.errors import OcarinaError

# Also the most that Linux lets one environment variable hold.
MAX_BYTES = 128 * 1024


def read_edited_file(path: str) -> str:
    """The file's text, with every kind of line ending as a newline."""
    try:
        with open(path, "rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise OcarinaError(
            f"{path} cannot be read: {error.strerror}. Make it a file that this user may read."
        ) from None
    return edited_text(path, content)


def edited_text(path: str, content: bytes) -> str:
    """From what was read, of which one byte past the limit is enough."""
    if len(content) > MAX_BYTES:
        raise OcarinaError(
            f"{path} is larger than the limit of {MAX_BYTES >> 10} KiB. "
            "Keep long values in files of their own, and give their paths here."
        )
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise _not_text(path, error.object[: error.start]) from None
    if "\0" in text:
        raise _not_text(path, content.partition(b"\0")[0])
    return io.StringIO(text, newline=None).read()


def _not_text(path: str, before: bytes) -> OcarinaError:
    line = len((before + b".").splitlines())
    return OcarinaError(f"{path}, line {line}: this is not UTF-8 text. Save the file as UTF-8.")
