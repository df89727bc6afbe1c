"""Reading text files and walking folders, where an editor's unsaved texts count as files."""

from __future__ import annotations

import errno
import os
import re
import stat
from collections.abc import Iterator, Mapping
from pathlib import Path

from veriplan._data.source import MAX_FILE_BYTES, Document, InputError, Location

_ODD_SPACE = re.compile("[\u00a0\u1680\u2000-\u200a\u202f\u205f\u3000]")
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


def decoded(data: bytes) -> tuple[str, str, str]:
    """Give a file's byte-order mark (or ""), its text and its encoding: UTF-8, or UTF-16."""
    import webencodings  # noqa: PLC0415

    text, encoding = webencodings.decode(data, webencodings.UTF8, errors="strict")
    name = encoding.codec_info.name
    return "\ufeff" * data.startswith("\ufeff".encode(name)), text, name


def as_written(data: bytes) -> str:
    """Decode a file for a diff, keeping its line ends and byte-order mark."""
    mark, text, _ = decoded(data)
    return mark + text


def text_of(data: bytes, shown: str) -> str:
    """Decode a user's file. Raise `InputError` if it is too large, or is not text."""
    if len(data) > MAX_FILE_BYTES:
        message = f"the file is larger than the limit of {MAX_FILE_BYTES // 10**6} MB"
        raise InputError(message, "Split it into several changes.", Location(shown))
    try:
        _, text, _ = decoded(data)
    except UnicodeDecodeError as error:
        before = as_document(error.object[: error.start].decode(error.encoding), shown).text
        message = (
            f"the encoding is not {error.encoding.upper()}: "
            f"the byte 0x{error.object[error.start]:02X} cannot stand here"
        )
        raise InputError(message, _RESAVE, Location(shown, before.count("\n") + 1)) from error
    if "\0" in text:
        message = "this is a binary file, UTF-32, or UTF-16 without a byte-order mark"
        raise InputError(message, _RESAVE, Location(shown))
    return text


def decode(data: bytes, shown: str) -> Document:
    return as_document(text_of(data, shown), shown)


def as_document(text: str, shown: str) -> Document:
    """Make all line ends and spaces plain. No character changes its line or column."""
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    return Document(shown, text if text.isascii() else _ODD_SPACE.sub(" ", text))


class Tree:
    """The files below a project's root."""

    def __init__(self, root: Path, unsaved: Mapping[Path, str]) -> None:
        self.root = root
        self._unsaved = unsaved

    def shown(self, path: Path) -> str:
        return path.relative_to(self.root).as_posix()

    def read(self, path: Path) -> Document:
        """Read a file, or raise `InputError`."""
        if path in self._unsaved:
            return decode(self._unsaved[path].encode(errors="replace"), self.shown(path))
        return read_document(path, self.shown(path))

    def names(self, folder: Path) -> set[str]:
        """List what a folder holds, or raise `OSError`."""
        names = self._unsaved_in(folder)
        return names if names and not os.path.lexists(folder) else names.union(os.listdir(folder))

    def files_below(self, top: Path, errors: list[InputError], file: str = "") -> Iterator[Path]:
        """Yield the files that are not hidden, following links. What fails goes into `errors`.

        Whatever is named `file` counts as a file, so that reading it reports its fault.
        """
        exists = os.path.lexists(top) or self._unsaved_in(top)
        stack = [(top, frozenset[str]())] if exists else []
        while stack:
            folder, above = stack.pop()
            real = os.path.realpath(folder)
            if real in above:
                message = "this symbolic link makes a loop: it leads back to a folder above it"
                errors.append(InputError(message, "Remove the link.", Location(self.shown(folder))))
                continue
            try:
                names = sorted(name for name in self.names(folder) if not name.startswith("."))
            except OSError as error:
                errors.append(unreadable(error, self.shown(folder)))
                continue
            below = []
            for path in map(folder.joinpath, names):
                if path.name.lower() == file or os.path.isfile(path) or path in self._unsaved:
                    yield path
                else:
                    below.append((path, above | {real}))
            stack += reversed(below)

    def _unsaved_in(self, folder: Path) -> set[str]:
        return {
            each.relative_to(folder).parts[0] for each in self._unsaved if folder in each.parents
        }
