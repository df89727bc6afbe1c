"""What git knows of a folder's past. No question reads the work tree, so no filter is started."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

from veriplan import decoded
from veriplan.git import GitError, ask_git


class Revision(NamedTuple):
    """A commit that changed a file."""

    commit: str
    parent: str
    """Empty for a first commit, and for the oldest of a shallow clone."""
    time: int
    file: str
    """The file's name in that commit, from the top of the repository."""


class History:
    """Files are named from `root`. Where git cannot tell, an answer is empty."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.tree = cache(self._tree)
        self.text = cache(self._text)
        self.revisions = cache(self._revisions)

    def _ask(self, *arguments: str, stdin: bytes = b"") -> str:
        with suppress(GitError):
            return os.fsdecode(ask_git(self.root, *arguments, stdin=stdin))
        return ""

    @cached_property
    def top(self) -> str:
        return self._ask("rev-parse", "--show-toplevel").strip()

    @cached_property
    def head(self) -> str:
        """The last commit, unless it has nothing of this folder."""
        commit = self._ask("rev-parse", "--verify", "--quiet", "HEAD").strip()
        return commit if commit and self.tree(commit) else ""

    def commit_at(self, time: float) -> str:
        before = f"--min-age={int(time)}"
        return self._ask("rev-list", "-1", "--first-parent", before, "HEAD").strip()

    def _tree(self, commit: str) -> dict[str, str]:
        """Give the id of each file's content in a commit."""
        rows = (row.partition("\t") for row in self._ask("ls-tree", "-rz", commit).split("\0")[:-1])
        return {name: facts.rpartition(" ")[2] for facts, _, name in rows}

    def _text(self, commit: str, file: str) -> str:
        """Read a file as it was. A name that starts with `./` is from `root`, else from the top."""
        with suppress(GitError):
            data = ask_git(self.root, "cat-file", "blob", f"{commit}:{file}")
            try:
                text = decoded(data)[1]
            except UnicodeDecodeError:
                text = data.decode("latin-1")
            return text.replace("\r\n", "\n").replace("\r", "\n")
        return ""

    def _revisions(self, file: str) -> list[Revision]:
        """List the commits that changed a file, newest first, under whatever name it had."""
        options = ("--follow", "--no-show-signature", "--no-relative", "--name-only", "-z")
        log = self._ask("log", *options, "--topo-order", "--format=%x01%H %ct %P", "--", file)
        found = []
        for entry in log.split("\x01")[1:]:
            header, *names = entry.split("\0")
            commit, time, *parents = header.split()
            if name := "".join(names[:1]).removeprefix("\n"):
                found.append(Revision(commit, "".join(parents[:1]), int(time), name))
        return found

    def differing(self, commit: str, files: list[str]) -> list[str]:
        """Pick the files that are not as a commit has them."""
        tree = self.tree(commit)
        found = [
            name
            for name in files
            if not _has_id(self.root / name, tree.get(name, ""))
            and not any(each.as_posix() in tree for each in Path(name).parents)  # A submodule's.
        ]
        # What a filter such as LFS stores is not what it checks out, so compare commits instead.
        same = {it for it in self._filtered(found) if tree.get(it) == self.tree("HEAD").get(it, "")}
        return [name for name in found if name not in same]

    def _filtered(self, files: list[str]) -> Iterator[str]:
        asked = os.fsencode("\0".join(files))
        fields = self._ask("check-attr", "-z", "--stdin", "filter", stdin=asked).split("\0")
        rows = zip(fields[::3], fields[2::3], strict=False)
        return (name for name, value in rows if value != "unspecified")


def _has_id(path: Path, blob: str) -> bool:
    with suppress(OSError):
        if blob and (path.is_symlink() or path.is_file()):
            data = os.fsencode(os.readlink(path)) if path.is_symlink() else path.read_bytes()
            kind = "sha1" if len(blob) == 40 else "sha256"
            return any(
                hashlib.new(kind, b"blob %d\0%b" % (len(each), each)).hexdigest() == blob
                for each in (data, data.replace(b"\r\n", b"\n"))
            )
    return False
