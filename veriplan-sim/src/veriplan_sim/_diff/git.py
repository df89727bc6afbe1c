"""Reading old files with git's plumbing, which runs no filter, hook or pager."""

from __future__ import annotations

import os
from collections.abc import Sequence
from io import BytesIO
from pathlib import Path, PurePath

from veriplan import InputError
from veriplan.git import GitError, ask_git

_LINK = b"120000"


def files_at(folder: Path, ref: str, paths: Sequence[str]) -> dict[str, bytes]:
    """Read the files of a folder as they were at `ref`; below a subfolder, only each spec.md."""
    _git(folder, "rev-parse", "--git-dir")
    commit = _commit(folder, ref)
    wanted: dict[str, bytes] = {}
    for entry in _git(folder, "ls-tree", "-r", "-z", commit, "--", *paths).split(b"\0")[:-1]:
        details, _, raw = entry.partition(b"\t")
        mode, kind, blob = details.split()
        path = PurePath(name := os.fsdecode(raw))
        if ".." in path.parts or path.anchor or "\n" in name:
            raise InputError(f"{name!r} at `{ref}` is not a usable path", "Give another commit.")
        if mode == _LINK:
            wanted[name] = commit.encode() + b":" + _prefix(folder) + raw
        elif kind != b"blob" or name in paths or path.name.lower() == "spec.md":
            wanted[name] = blob
    asked = b"".join(each + b"\n" for each in wanted.values())
    answers = BytesIO(_git(folder, "cat-file", "--batch", "--follow-symlinks", stdin=asked))
    files = {}
    for name in wanted:
        header = answers.readline().split()
        if header[1:2] != [b"blob"]:
            raise InputError(
                f"cannot read {name} at `{ref}`: it is not a file that this clone holds",
                "Check that commit out elsewhere, and use `veriplan diff OLD NEW`.",
            )
        files[name] = answers.read(int(header[2]) + 1)[:-1]
    return files


def _prefix(folder: Path) -> bytes:
    return _git(folder, "rev-parse", "--show-prefix").removesuffix(b"\n")


def _commit(folder: Path, ref: str) -> str:
    """Resolve a ref. It goes in on standard input, where it cannot be an option."""
    found = ref
    for suffix in ("", "^{commit}"):
        asked = os.fsencode(f"{found}{suffix}\n")
        answer = _git(folder, "cat-file", "--batch-check=%(objectname)", stdin=asked).split()
        if len(answer) != 1 or not ref.strip():
            raise InputError(
                f"`{ref}` is not a commit of this repository",
                "Give a branch, a tag or a commit. In a shallow clone, fetch it first.",
            )
        found = answer[0].decode()
    return found


def _git(folder: Path, *arguments: str, stdin: bytes = b"") -> bytes:
    try:
        return ask_git(folder, *arguments, stdin=stdin)
    except GitError as error:
        if error.missing:
            raise InputError("--against needs git", "Install it, or put it on the PATH.") from error
        raise InputError(
            f"git cannot read the history of {folder}: {error}",
            "Without that history, use `veriplan diff OLD NEW`.",
        ) from error
