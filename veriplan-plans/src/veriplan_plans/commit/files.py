"""The files of the commit that a hook judges, which may differ from those on disk."""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from veriplan import InputError
from veriplan.git import ORIGINAL, GitError, ask_git

# Without --no-renames, a file that was moved out of a change would not be listed.
_DIFF = ("diff", "--name-only", "--no-renames", "--no-ext-diff", "--ignore-submodules=dirty", "-z")
_LINK, _SUBMODULE = "120000", "160000"


def find_commit(cwd: Path) -> Commit | None:
    """Open the repository around `cwd`, if there is one."""
    try:
        answer = ask_git(cwd, "rev-parse", "--is-inside-work-tree", "--show-cdup")
    except GitError as error:
        if "GIT_INDEX_FILE" in os.environ:  # Git started the hook, so there is a commit to judge.
            raise _unanswered("rev-parse", error) from error
        return None
    inside, _, up = os.fsdecode(answer).partition("\n")
    return Commit(Path(os.path.normpath(cwd / up.strip()))) if inside == "true" else None


class Commit:
    """What is being pushed, or else git's index. All paths are absolute."""

    def __init__(self, top: Path) -> None:
        self.top = top
        self._tree = ""
        pushed = os.environ.get("PRE_COMMIT_TO_REF")
        if pushed or os.environ.get("PRE_COMMIT_REMOTE_NAME"):
            name = pushed or os.environ.get("PRE_COMMIT_LOCAL_BRANCH") or "HEAD"
            found = self._git("rev-parse", "--verify", "--end-of-options", f"{name}^{{tree}}")
            self._tree = found.decode().strip()
        listing = ("ls-tree", "-rz", self._tree) if self._tree else ("ls-files", "-sz")
        rows = (row.partition("\t") for row in self._rows(*listing))
        self._modes = {name: about.partition(" ")[0] for about, _, name in rows}
        self.staged = [] if self._tree else [top / each for each in self._rows(*_DIFF, "--cached")]
        self.under_way = bool(self._tree or self.staged or "GIT_INDEX_FILE" in os.environ)
        """False in a run by hand with nothing staged, which takes tracked files as they are."""

    def files(self, word: str) -> list[Path]:
        """List the files whose path has that word in it."""
        return [self.top / name for name in self._modes if word in name]

    def links(self, places: Iterable[Path]) -> dict[Path, Path]:
        """Find where the symbolic links in some places lead, and those that they lead to."""
        every = [name for name, mode in self._modes.items() if mode == _LINK]
        found: dict[Path, Path] = {}
        stack = list(places)
        while stack:
            for name in _within(self._names([stack.pop()]), every):
                if (path := self.top / name) not in found:
                    target = os.path.realpath(path.parent / os.fsdecode(self._content(name)))
                    found[path] = Path(target)
                    stack.append(found[path])
        return found

    @contextmanager
    def checked_out(self, places: list[Path]) -> Iterator[Path]:
        """Give a top folder under which these places are as in the commit.

        That is the real one if nothing differs, and else a temporary copy.
        """
        links = self.links(places)
        names = self._names([*places, *links.values()])
        if not names:
            yield self.top
            return
        diff = (*_DIFF, *filter(None, [self._tree]))
        absent = set(self._rows(*diff, "--diff-filter=A", "--", *names))  # As after `git add -N`.
        edited = self._edited(diff, names) if self.under_way else set()
        if not (absent or edited or self._rows("ls-files", "-oz", "--directory", "--", *names)):
            yield self.top
            return
        with TemporaryDirectory(prefix="veriplan-") as scratch:
            top = Path(scratch).resolve() / (self.top.name or "top")
            (top / ".git").mkdir(parents=True)  # Reports name files from the repository's top.
            (top / ORIGINAL).symlink_to(self.top)
            for name in set(_within(names, self._modes)) - absent:
                source, copy = self.top / name, top / name
                copy.parent.mkdir(parents=True, exist_ok=True)
                if self._modes[name] == _LINK:
                    copy.symlink_to(self.moved(links[source], top))
                elif self._modes[name] == _SUBMODULE:
                    copy.symlink_to(source)
                elif name in edited:
                    copy.write_bytes(self._content(name))
                elif source.exists():
                    shutil.copy2(source, copy)
            yield top

    def moved(self, path: Path, top: Path) -> Path:
        """Find a path's twin under what `checked_out` gave."""
        return top / path.relative_to(self.top) if path.is_relative_to(self.top) else path

    def _edited(self, diff: tuple[str, ...], names: list[str]) -> set[str]:
        # `git diff` passes over files marked assume-unchanged or skip-worktree.
        tagged = self._rows("ls-files", "-vz", "--", *names)
        return {*self._rows(*diff, "--", *names), *(row[2:] for row in tagged if row[0] != "H")}

    def _names(self, paths: Iterable[Path]) -> list[str]:
        return [it.relative_to(self.top).as_posix() for it in paths if it.is_relative_to(self.top)]

    def _content(self, name: str) -> bytes:
        return self._git("cat-file", "blob", f"{self._tree}:./{name}")

    def _rows(self, *arguments: str) -> list[str]:
        return [os.fsdecode(row) for row in self._git(*arguments).split(b"\0") if row]

    def _git(self, *arguments: str) -> bytes:
        try:
            return ask_git(self.top, *arguments)
        except GitError as error:
            raise _unanswered(arguments[0], error) from error


def _within(places: list[str], names: Iterable[str]) -> list[str]:
    starts = tuple("" if place == "." else f"{place}/" for place in places)
    return [name for name in names if f"{name}/".startswith(starts)]


def _unanswered(command: str, error: GitError) -> InputError:
    fix = "Fix the repository, or check the files on disk by leaving out --pre-commit."
    return InputError(f"`git {command}` failed: {error}", fix)
