"""Copying old files out with git's plumbing, which runs no filter, hook or pager."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Sequence
from io import BytesIO
from pathlib import Path, PurePath

from veriplan import InputError
from veriplan.git import GitError, ask_git

FAR_TOO_LARGE = 32_000_000
"""Well past the core's limit on a file, so the content of one this large is never needed."""
_PLAIN_FILE = b"100"
"""How the modes of files begin, as against those of links and submodules."""


class NotHeldError(InputError):
    """A path is a submodule, or a link to something other than a file of the repository."""


class OldFolder:
    """A folder as it was at a commit."""

    def __init__(self, folder: Path, ref: str) -> None:
        self._folder, self._ref = folder, ref
        self._prefix = self._git("rev-parse", "--show-prefix").removesuffix(b"\n")
        self._commit = self._resolve(self._resolve(ref) + "^{commit}")

    def copy(
        self, paths: Sequence[str], to: Path, wanted: Callable[[PurePath], bool] = lambda _: True
    ) -> list[PurePath]:
        """Copy the `wanted` files at or below `paths`, following links, and list them."""
        names = dict(self._entries(paths, wanted))
        headers = self._cat("--batch-check", list(names.values()))
        blobs = {}
        for path in names:
            header = headers.readline().split()
            if header[1:2] != [b"blob"]:
                raise NotHeldError(
                    f"cannot read {path} at `{self._ref}`: it is not a file that this clone holds",
                    "Check that commit out elsewhere, and use `veriplan diff OLD NEW`.",
                )
            (to / path).parent.mkdir(parents=True, exist_ok=True)
            if int(header[2]) < FAR_TOO_LARGE:
                blobs[path] = header[0]
            else:
                with (to / path).open("wb") as file:
                    file.truncate(FAR_TOO_LARGE)
        contents = self._cat("--batch", list(blobs.values()))
        for path in blobs:
            size = int(contents.readline().split()[2])
            (to / path).write_bytes(contents.read(size))
            contents.readline()
        return list(names)

    def _entries(
        self, paths: Sequence[str], wanted: Callable[[PurePath], bool]
    ) -> Iterator[tuple[PurePath, bytes]]:
        """Yield each path with git's name for it. A link or a submodule may hide a wanted file."""
        for entry in self._git("ls-tree", "-r", "-z", self._commit, "--", *paths).split(b"\0")[:-1]:
            details, _, raw = entry.partition(b"\t")
            path = PurePath(name := os.fsdecode(raw))
            if ".." in path.parts or path.anchor or "\n" in name:
                message = f"{name!r} at `{self._ref}` is not a usable path"
                raise InputError(message, "Give another commit.")
            if not details.startswith(_PLAIN_FILE):
                yield path, self._commit.encode() + b":" + self._prefix + raw
            elif wanted(path):
                yield path, details.split()[2]

    def _cat(self, mode: str, names: Sequence[bytes]) -> BytesIO:
        asked = b"".join(name + b"\n" for name in names)
        answers = self._git("cat-file", mode, "--follow-symlinks", stdin=asked) if names else b""
        return BytesIO(answers)

    def _resolve(self, name: str) -> str:
        """The name goes in on standard input, where it cannot be an option."""
        asked = os.fsencode(f"{name}\n")
        answer = self._git("cat-file", "--batch-check=%(objectname)", stdin=asked).split()
        if len(answer) != 1 or not name.strip():
            raise InputError(
                f"`{self._ref}` is not a commit of this repository",
                "Give a branch, a tag or a commit. In a shallow clone, fetch it first.",
            )
        return answer[0].decode()

    def _git(self, *arguments: str, stdin: bytes = b"") -> bytes:
        try:
            return ask_git(self._folder, *arguments, stdin=stdin)
        except GitError as error:
            if error.missing:
                fix = "Install it, or put it on the PATH."
                raise InputError("--against needs git", fix) from error
            raise InputError(
                f"git cannot read the history of {self._folder}: {error}",
                "Without that history, use `veriplan diff OLD NEW`.",
            ) from error
