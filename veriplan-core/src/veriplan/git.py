"""Asking git, in a way that starts none of the programs that a repository's settings name."""

from __future__ import annotations

import os
from pathlib import Path

_OPTIONS = ("--literal-pathspecs", "-c", "core.fsmonitor=false")
# A partial clone would fetch missing files, with whatever program its settings name.
_OFFLINE = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": ""}


class GitError(Exception):
    """Git failed, or is `missing`. The message is the first line of its reason."""

    def __init__(self, reason: str, missing: bool = False) -> None:
        super().__init__(reason)
        self.missing = missing


def ask_git(folder: Path, *arguments: str, stdin: bytes = b"") -> bytes:
    """Run a git command in `folder`, offline, and return what it printed."""
    import subprocess  # noqa: PLC0415

    command = ("git", *_OPTIONS, "-C", str(folder), *arguments)
    try:
        done = subprocess.run(
            command, input=stdin, capture_output=True, env=_environment(), check=False
        )
    except OSError as error:
        raise GitError(f"git cannot be started: {error.strerror}", missing=True) from error
    if done.returncode:
        raise GitError(done.stderr.decode(errors="replace").strip().partition("\n")[0])
    return done.stdout


def came_with_checkout(root: Path, name: str) -> bool:
    """Whether git tracks a file below `root`, or a link or a submodule that leads to it."""
    if not any(os.path.lexists(folder / ".git") for folder in (root, *root.absolute().parents)):
        return False
    path = Path(name)
    try:
        tracked = ask_git(root, "ls-files", "-z", "--", path.parts[0]).split(b"\0")
    except GitError:
        return True  # Nothing shows that it did not.
    return any(os.fsencode(each.as_posix()) in tracked for each in (path, *path.parents))


ORIGINAL = Path(".git", "original")
"""In a scratch copy of a commit's plans, a link to the repository that they were taken from."""


def original(folder: Path) -> Path:
    """Find the folder that this one is a scratch copy of, where the code and the history are."""
    top = next((it for it in (folder, *folder.parents) if os.path.islink(it / ORIGINAL)), None)
    return (top / ORIGINAL).readlink() / folder.relative_to(top) if top else folder


def _environment() -> dict[str, str]:
    """Make the variables that git gives a hook mean the same in any folder."""
    variables = {**os.environ, **_OFFLINE}
    # With GIT_DIR alone, git takes the folder that it runs in for the top of the work tree.
    if "GIT_WORK_TREE" not in variables:
        variables.pop("GIT_DIR", None)
    for name in variables.keys() & {"GIT_DIR", "GIT_WORK_TREE"}:
        variables[name] = os.path.abspath(variables[name])
    return variables
