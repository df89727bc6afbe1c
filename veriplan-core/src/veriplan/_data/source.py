"""Text, where it came from, and the sizes past which it is refused."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from dataclasses import dataclass
from operator import itemgetter
from pathlib import Path

MAX_FILE_BYTES = 20_000_000
MAX_TASKS = 100_000
MAX_NESTING = 100


_offset = itemgetter(0)


@dataclass(frozen=True, slots=True, order=True)
class Location:
    """A place in a file. Lines and columns count characters from 1."""

    file: str
    """Relative to the project, with `/`."""
    line: int = 1
    column: int = 1

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"


@dataclass(frozen=True, slots=True)
class Document:
    """A decoded file whose lines end in `\\n`."""

    path: str
    text: str


@dataclass(frozen=True, slots=True)
class Passage:
    """A stretch of a document without its list markers and indents."""

    text: str
    file: str
    anchors: tuple[tuple[int, int, int], ...]
    """For each line: its offset in `text`, then its line and column in the file."""

    @property
    def location(self) -> Location:
        return self.locate(0)

    def locate(self, offset: int) -> Location:
        """Find a character of `text` in the file."""
        start, line, column = self.anchors[bisect_right(self.anchors, offset, key=_offset) - 1]
        return Location(self.file, line, column + offset - start)

    def cut(self, start: int, end: int) -> Passage:
        """Take `text[start:end]`, less the white space around it."""
        text = self.text[start:end].lstrip()
        start = min(end, len(self.text)) - len(text)
        text = text.rstrip()
        if len(self.anchors) == 1:  # Nearly every passage is one line.
            offset, line, column = self.anchors[0]
            return Passage(text, self.file, ((0, line, column + start - offset),))
        first = self.locate(start)
        low = bisect_right(self.anchors, start, key=_offset)
        high = bisect_left(self.anchors, start + len(text), key=_offset)
        rest = ((offset - start, line, column) for offset, line, column in self.anchors[low:high])
        return Passage(text, self.file, ((0, first.line, first.column), *rest))


class InputError(Exception):
    """Something that veriplan was given cannot be read or used."""

    def __init__(self, message: str, fix: str, location: Location | None = None) -> None:
        super().__init__(message, fix, location)
        self.message = message
        self.fix = fix
        self.location = location

    def __str__(self) -> str:
        place = f"{self.location}: " if self.location else ""
        return f"{place}{self.message}\n  {self.fix}"


class UnplannedError(InputError):
    """A change has no tasks yet, as is usual for a proposal. No text went unread."""


@dataclass(frozen=True, slots=True)
class Change:
    """The files of one change, read but not yet parsed."""

    name: str
    folder: str
    """Relative to `root`; empty for text that came from no folder."""
    root: Path | None = None
    tasks: Document | None = None
    specs: tuple[tuple[str, Document], ...] = ()
    """Each spec with its capability."""
    others: tuple[Document, ...] = ()
    """The other files, such as a proposal and the change's settings."""
    skip_specs: bool = False
    errors: tuple[InputError, ...] = ()
    """What could not be read."""
    standing: bool = False
    """These are the project's standing specs. Their task ids belong to finished plans."""
    file: Document | None = None
    """The whole plan, if it is one file that is not Markdown. A plugin must parse it."""
    more_tasks: tuple[Document, ...] = ()
    """The task files after `tasks`, in path order, where a custom schema tracks several."""
    unseen: tuple[Document, ...] = ()
    """The Markdown files among the specs that the format's own tool does not read."""
    unwritten: tuple[str, ...] = ()
    """Which of `tasks` and `specs` a draft has yet to get."""
    layout: str = ""
    """The name of the layout that read it."""

    @property
    def task_files(self) -> tuple[Document, ...]:
        """`tasks`, then `more_tasks`."""
        return (self.tasks, *self.more_tasks) if self.tasks else self.more_tasks

    @property
    def documents(self) -> tuple[Document, ...]:
        tasks = filter(None, (self.file, *self.task_files))
        return tuple(dict.fromkeys((*tasks, *(spec for _, spec in self.specs), *self.others)))
