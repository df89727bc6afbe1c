"""The project as it was: questions to git, and throwaway checkouts of old commits."""

from __future__ import annotations

import os
import shutil
import subprocess
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from veriplan import InputError
from veriplan.git import GitError, ask_git

_MAIN = ("main", "master", "trunk", "develop")
_TRUNKS = ("origin/HEAD", *(f"origin/{name}" for name in _MAIN), *_MAIN)
_PYTHON_PROJECT = ("pyproject.toml", "setup.py", "setup.cfg")
_OF_ONE_REPOSITORY = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX")


def git(root: Path, *arguments: str) -> str:
    """Give what git prints, or nothing if it fails."""
    with suppress(GitError):
        return os.fsdecode(ask_git(root, *arguments)).removesuffix("\n")
    return ""


def git_names(root: Path, command: str, *arguments: str) -> list[str]:
    return git(root, command, "-z", *arguments).split("\0")[:-1]


def in_git(root: Path) -> bool:
    return bool(git(root, "rev-parse", "--git-dir"))


def commit_of(root: Path, name: str = "HEAD") -> str:
    return git(root, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{name}^{{commit}}")


def fork_point(root: Path) -> str:
    """Find where this work left the main branch. Nothing if it is on that branch."""
    for trunk in _TRUNKS:
        if found := git(root, "merge-base", "HEAD", trunk):
            return "" if found == commit_of(root) else found
    return ""


def commits_of(root: Path, names: Iterable[str], *options: str) -> list[str]:
    """List the commits that changed any of these paths, newest first."""
    return git(root, "rev-list", "--topo-order", *options, "--", *names).split()


def files_at(root: Path, commit: str) -> list[str]:
    return git_names(root, "ls-tree", "-r", "--name-only", commit)


def bytes_at(root: Path, commit: str, name: str) -> bytes | None:
    with suppress(GitError):
        return ask_git(root, "cat-file", "blob", f"{commit}:./{name}")
    return None


def text_at(root: Path, commit: str, name: str) -> str:
    return _as_text(bytes_at(root, commit, name) or b"")


def _as_text(source: bytes) -> str:
    return source.decode("utf-8-sig", "replace").replace("\r\n", "\n")


def changed_since(root: Path, commit: str) -> set[str]:
    """Name the files that were added, changed or deleted, whether that is committed or not."""
    options = ("--name-only", "--relative", "--no-renames", "--no-ext-diff")
    new = git_names(root, "ls-files", "--others", "--exclude-standard")
    return {*git_names(root, "diff", *options, commit, "--"), *new}


def folders_of(root: Path, names: Iterable[str]) -> set[Path]:
    """Give every folder that holds one of these files, at any depth."""
    return {folder for name in names for folder in (root / name).parents}


class Checkout:
    """A commit in a repository of its own, which borrows the project's objects."""

    def __init__(self, live: Path, scratch: Path) -> None:
        self.live = live
        self._top = scratch / (Path(git(live, "rev-parse", "--show-toplevel")).name or "project")
        self.root = self._top / git(live, "rev-parse", "--show-prefix")
        self.root.mkdir(parents=True)
        self._run("init", "-q", "--object-format", git(live, "rev-parse", "--show-object-format"))
        common = live / git(live, "rev-parse", "--git-common-dir")
        (self._top / ".git/objects/info/alternates").write_bytes(os.fsencode(common / "objects"))
        with suppress(OSError):
            shutil.copy(common / "shallow", self._top / ".git")

    def fill(self, commit: str, only: Collection[str] | None) -> None:
        if only is None:
            self._run("checkout", "-q", "--detach", commit)
        elif only:
            listed = ("--pathspec-from-file=-", "--pathspec-file-nul")
            self._run("checkout", "-q", commit, *listed, stdin="\0".join(only))

    def put(self, name: str, content: bytes | None) -> None:
        """Replace a file, or with None delete it. A link must not lead the write elsewhere."""
        path = self.root / name
        if path.parent.resolve().is_relative_to(self._top) and not path.is_dir():
            path.unlink(missing_ok=True)
            if content is not None:
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(content)
                with suppress(OSError):
                    shutil.copymode(self.live / name, path)

    def equip(self) -> dict[str, str]:
        """Lend it the installed packages. Give the environment in which its own code is run."""
        names = git_names(self.root, "ls-files", "--cached", "--others")
        projects = [(self.root / it).parent for it in names if it.endswith(_PYTHON_PROJECT)]
        packages = (Path(name).parent for name in names if Path(name).name == "package.json")
        above = (Path(os.path.relpath(self._top, self.root)),)
        for folder in {Path(), *packages, *above}:
            self._lend_modules(self.live / folder / "node_modules", self.root / folder)
        for name in (".venv", "venv"):
            if (self.live / name).is_dir() and not os.path.lexists(self.root / name):
                (self.root / name).symlink_to(self.live / name)
        # These come before an installed copy of the project, editable or not.
        sources = [it / "src" if (it / "src").is_dir() else it for it in projects]
        given = os.environ.get("PYTHONPATH", "").replace(str(self.live), str(self.root))
        path = os.pathsep.join(filter(None, (*map(str, dict.fromkeys(sources)), given)))
        return {**_environment(), "PYTHONPATH": path, "UV_NO_SYNC": "1"}

    def _lend_modules(self, modules: Path, folder: Path) -> None:
        """Link each package, and a workspace's to its folder in this checkout."""
        if not modules.is_dir() or os.path.lexists(folder / "node_modules"):
            return
        for each in (*modules.glob("[!@]*"), *modules.glob("@*/*")):
            real, link = each.resolve(), folder / "node_modules" / each.relative_to(modules)
            if "node_modules" not in real.parts:
                real = self.root / os.path.relpath(real, self.live.resolve())
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(real if real.exists() else each)

    def _run(self, *arguments: str, stdin: str = "") -> None:
        command = ("git", "--literal-pathspecs", "-c", f"core.hooksPath={os.devnull}", *arguments)
        done = subprocess.run(
            command,
            cwd=self._top if arguments[0] == "init" else self.root,
            env=_environment(),
            input=os.fsencode(stdin),
            capture_output=True,
            check=False,
        )
        if done.returncode:
            cause = _as_text(done.stderr).strip().partition("\n")[0]
            fix = "If the clone is shallow or partial, fetch the rest."
            raise InputError(f"git cannot check out an old commit: {cause}", fix)


def _environment() -> dict[str, str]:
    """In a git hook, these variables would lead git back to the user's repository."""
    return {name: value for name, value in os.environ.items() if name not in _OF_ONE_REPOSITORY}


@contextmanager
def checked_out(root: Path, commit: str, only: Collection[str] | None = None) -> Iterator[Checkout]:
    """Check out a commit, or `only` some of its files. With no commit, it starts empty."""
    with TemporaryDirectory(prefix="veriplan-", ignore_cleanup_errors=True) as scratch:
        checkout = Checkout(root, Path(scratch).resolve())
        if commit:
            checkout.fill(commit, only)
        yield checkout
