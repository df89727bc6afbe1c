"""An edit to a file, worked out before anything is written."""

from __future__ import annotations

import os
from dataclasses import dataclass
from pathlib import Path

from veriplan import decoded, read_document


@dataclass(frozen=True, slots=True)
class Update:
    """A file as it is, which is empty if there is none, and as it should be."""

    name: str
    before: str
    after: str
    mark: str
    encoding: str

    @property
    def versions(self) -> tuple[bytes, bytes]:
        """The file's bytes, before and after."""
        old, new = ((self.mark + text).encode(self.encoding) for text in (self.before, self.after))
        return old, new


def as_it_is(root: Path, name: str) -> Update:
    """Read a file, as an update that changes nothing yet."""
    data = b""
    if os.path.lexists(root / name):
        read_document(root / name, name)  # Explains a file that is not text.
        data = (root / name).read_bytes()
    mark, text, encoding = decoded(data)
    return Update(name, text, text, mark, encoding)
