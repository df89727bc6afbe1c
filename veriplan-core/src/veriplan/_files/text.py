"""Reading text files."""

from __future__ import annotations

import codecs
import errno
import re
import stat
from pathlib import Path

from veriplan._data.limits import MAX_FILE_BYTES
from veriplan._data.source import Document, InputError, Location

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)
_ODD_SPACE = re.compile("[\u00a0\u1680\u2000-\u200a\u202f\u205f\u3000]")
_UNMARKED_UTF16 = re.compile(rb"\0?(?:[\t\n\r -~]\0){3}")
_RESAVE = "Save it as UTF-8."


def read_document(path: Path, shown: str) -> Document:
    """Read a file, to be known by the path `shown`. Raise `InputError` if that is impossible."""
    return decode(read_bytes(path, shown), shown)


def read_bytes(path: Path, shown: str) -> bytes:
    """Read a regular file, up to one byte past the limit."""
    try:
        if not stat.S_ISREG(path.stat().st_mode):
            raise InputError("this is not a regular file", "Put a text file here.", Location(shown))
        with path.open("rb") as file:
            return file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise unreadable(error, shown) from error


def unreadable(error: OSError, shown: str) -> InputError:
    fixes = {
        errno.EACCES: "Give yourself permission to read it.",
        errno.ELOOP: "Point the symbolic link at something real, or remove it.",
        errno.ENOENT: "Restore it, or remove the link to it.",
    }
    fix = fixes.get(error.errno or 0, "Check the path, and try again.")
    return InputError(f"cannot read this: {error.strerror or error}", fix, Location(shown))


def sniff(data: bytes) -> tuple[bytes, str]:
    """Find a file's byte-order mark, which may be empty, and the encoding that it implies."""
    return next((pair for pair in _MARKS if data.startswith(pair[0])), (b"", "utf-8"))


def as_written(data: bytes) -> str:
    """Decode a file for a diff, keeping its line ends and byte-order mark."""
    return data.decode(sniff(data)[1])


def decode(data: bytes, shown: str) -> Document:
    if len(data) > MAX_FILE_BYTES:
        message = f"the file is larger than the limit of {MAX_FILE_BYTES // 10**6} MB"
        raise InputError(message, "Split it into several changes.", Location(shown))
    mark, encoding = sniff(data)
    data = data[len(mark) :]
    if encoding == "utf-8" and b"\0" in data:
        if _UNMARKED_UTF16.match(data):
            raise InputError("this is UTF-16 without a byte-order mark", _RESAVE, Location(shown))
        raise InputError("this is a binary file, not text", "Restore its text.", Location(shown))
    try:
        return as_document(data.decode(encoding), shown)
    except UnicodeDecodeError as error:
        line = as_document(data[: error.start].decode(encoding), shown).text.count("\n") + 1
        message = (
            f"the encoding is not {encoding.upper()}: "
            f"the byte 0x{data[error.start]:02X} cannot stand here"
        )
        raise InputError(message, _RESAVE, Location(shown, line)) from error


def as_document(text: str, shown: str) -> Document:
    """Make all line ends and spaces plain. No character changes its line or column."""
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    return Document(shown, text if text.isascii() else _ODD_SPACE.sub(" ", text))
