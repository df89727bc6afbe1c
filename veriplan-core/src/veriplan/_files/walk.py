"""Walking a project's folders, where an editor's unsaved texts count as files."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from pathlib import Path

from veriplan._data.source import Document, InputError, Location
from veriplan._files.text import decode, read_document, unreadable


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
