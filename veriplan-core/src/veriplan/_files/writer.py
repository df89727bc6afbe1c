"""The one writer: every command and plugin puts its bytes on disk through here.

    write_file        output, at a path that the user chose
    edit_files        a change to the user's own files
    write_atomically  a file that only veriplan writes
    append_file       a log that only veriplan writes

Each takes the lock of the file's folder, keeps the file's mode, owner and links, and raises
`InputError` for a file that is read-only or cannot be written.
A `Guard` tells the writer what the running command has read, and whom to ask before an edit.
"""

from __future__ import annotations

import errno
import os
import shutil
import stat
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from veriplan._data.source import InputError, Location

_SCRATCH = ".veriplan.tmp"
_MOST_LINKS = 40


class ChangedError(InputError):
    """A file is no longer what an edit was computed from. Nothing was written."""

    def __init__(self, name: str) -> None:
        message = "the file changed while it was being checked, so it was left alone"
        super().__init__(message, "Run the command again.", Location(name))


def write_file(path: Path, data: bytes) -> None:
    """Write output, but never over an input of this run or a file of a plan.

    A pipe, a device or an open descriptor such as `/dev/stdout` is written as a stream.
    """
    with _explained(str(path), "Choose another file."):
        real = _real(path)
        refuse_protected(path, real)
        if (descriptor := _descriptor(path)) is not None:
            sys.stdout.flush()
            with open(descriptor, "wb", closefd=False) as stream:
                stream.write(data)
        elif real.exists() and not real.is_file():
            real.write_bytes(data)
        else:
            _replace({str(path): (real, data)}, {})


def edit_files(root: Path, edits: Mapping[str, tuple[bytes, bytes]]) -> None:
    """Change all of these files, or none. Each is named from `root`, and must lie inside it.

    An edit is the bytes that it was computed from (empty for a new file) and the bytes to write.
    If a file holds other bytes by now, raise `ChangedError`: compute the edit again, or let the
    user see that. Plugins first say what the edit would break, through `veriplan_before_edit`.
    """
    # Two names may be links to one file, with one edit.
    names = {(_real(root / name), new): name for name, (old, new) in edits.items() if new != old}
    files = {name: file for file, name in names.items()}
    for name, (path, _) in files.items():
        if not path.is_relative_to(_real(root)):
            message = "this is a link to a file outside the project, so it was left alone"
            raise InputError(message, "Put the file itself here, or edit it.", Location(name))
    if files:
        announce(root, {name: new for name, (_, new) in files.items()})
        _replace(files, {name: edits[name][0] for name in files})


def write_atomically(path: Path, data: bytes) -> None:
    """Replace a file that only veriplan writes. For a path that the user gave, this is not safe.

    If `data` rests on what the file held, hold `locked(path.parent)` from the read to the write.
    """
    _replace({str(path): (_real(path), data)}, {}, sweep=False)


def append_file(path: Path, data: bytes, *, keep: int | None = None) -> None:
    """Add to a file that only veriplan writes. `keep` first cuts it down to so many bytes.

    If `data` rests on what the file held, hold `locked(path.parent)` from the read to the write.
    """
    real = _real(path)
    with _explained(str(path)), locked(real.parent):
        _require_writable(real, str(path))
        if not real.exists():
            write_atomically(real, b"")
        with real.open("ab") as file:
            if keep is not None:
                file.truncate(keep)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))


def _descriptor(path: Path) -> int | None:
    """Find the open descriptor that a path stands for. To open it anew would empty its file."""
    for _ in range(_MOST_LINKS):
        if path.name.isdecimal() and _real(path.parent) == _real(Path("/dev/fd")):
            return int(path.name)
        if not path.is_symlink():
            break
        path = path.parent / path.readlink()
    return None


@contextmanager
def _explained(name: str, fix: str = "Fix that, and try again.") -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InputError(f"cannot write {name}: {error.strerror or error}", fix) from error


def _require_writable(path: Path, name: str) -> None:
    """The superuser may write any file, so look at the mode too."""
    if os.path.lexists(path) and not (path.stat().st_mode & 0o222 and os.access(path, os.W_OK)):
        message = "the file is read-only, so it was left alone"
        raise InputError(message, "Make it writable.", Location(name))


def _replace(
    files: Mapping[str, tuple[Path, bytes]], old: Mapping[str, bytes], *, sweep: bool = True
) -> None:
    """Write every new file beside its old one first, so that a full disk changes nothing."""
    with ExitStack() as stack:
        for name, (path, _) in sorted(files.items(), key=lambda each: each[1][0].parent):
            with _explained(name):
                _require_writable(path, name)
                _make_folder(path.parent)
                stack.enter_context(locked(path.parent))
                # Under the lock, a scratch file can only be that of a writer which was killed.
                _remove(path.parent.glob(f".*{_SCRATCH}") if sweep else [_scratch(path)])
        stack.callback(_remove, [_scratch(path) for path, _ in files.values()])
        for name, (path, data) in files.items():
            with _explained(name):
                _stage(path, data)
        # As late as can be, since the user's editor takes no lock.
        for name, data in old.items():
            with _explained(name):
                path = files[name][0]
                if (path.read_bytes() if path.exists() else b"") != data:
                    raise ChangedError(name)
        with ExitStack() as undo:
            for name, (path, _) in files.items():
                existed = path.exists()
                with _explained(name):
                    _commit(path)
                if not existed:
                    undo.callback(path.unlink)
                elif name in old:
                    undo.callback(write_atomically, path, old[name])
            undo.pop_all()


def _scratch(path: Path) -> Path:
    return path.with_name(f".{path.name}{_SCRATCH}")


def _remove(paths: Iterable[Path]) -> None:
    for path in paths:
        with suppress(OSError):
            path.unlink()


def _make_folder(folder: Path) -> None:
    if not folder.exists():
        _make_folder(folder.parent)
        folder.mkdir(exist_ok=True)
        _inherit_owner(folder)


def _inherit_owner(path: Path) -> None:
    """What the superuser makes in a user's folder, as in a container, is that user's."""
    if sys.platform != "win32" and os.geteuid() == 0:
        _copy_owner(path.parent, path)


def _copy_owner(source: Path, path: Path) -> None:
    if sys.platform != "win32":
        with suppress(OSError):
            os.chown(path, *_owner(source), follow_symlinks=False)


def _owner(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_uid, status.st_gid


def _stage(path: Path, data: bytes) -> None:
    scratch = _scratch(path)
    mode = stat.S_IMODE(path.stat().st_mode) if path.exists() else 0o666
    with open(scratch, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
        if path.exists():
            _copy_owner(path, scratch)
            with suppress(PermissionError):  # Some file systems keep no modes.
                shutil.copystat(path, scratch)
            os.utime(scratch)
        else:
            _inherit_owner(scratch)
        file.write(data)
        file.flush()
        os.fsync(file.fileno())


def _commit(path: Path) -> None:
    """Rename, which is one step, unless a new file would lose the old one's links or owner."""
    scratch = _scratch(path)
    if not path.exists() or (path.stat().st_nlink == 1 and _owner(path) == _owner(scratch)):
        try:
            scratch.replace(path)
        except OSError as error:
            if error.errno != errno.EBUSY:  # A file that is mounted alone, as in a container.
                raise
        else:
            return
    with ExitStack() as undo:
        undo.callback(_overwrite, path, path.read_bytes())
        _overwrite(path, scratch.read_bytes())
        undo.pop_all()


def _overwrite(path: Path, data: bytes) -> None:
    with path.open("r+b") as file:
        file.write(data)
        file.truncate()
        os.fsync(file.fileno())


@dataclass(frozen=True, slots=True)
class Guard:
    plan_files: Callable[[Path, Iterable[Path]], Iterable[Path]]
    """Lists the files of every plan in the projects around an output, and around other paths."""
    before_edit: Callable[[Path, Mapping[str, bytes]], None]
    inputs: set[str] = field(default_factory=set)


_running: list[Guard | None] = [None]


@contextmanager
def guarded(guard: Guard | None) -> Iterator[None]:
    """Take every file that is opened for reading meanwhile as an input, whoever opens it."""
    _listen()
    _running.append(guard)
    try:
        yield
    finally:
        _running.pop()


@contextmanager
def not_inputs() -> Iterator[None]:
    """Read files that output may still replace, as when hashing all that a project holds."""
    with guarded(None):
        yield


@cache
def _listen() -> None:
    """Python tells of every `open`, so no command or library has to declare what it reads."""

    def hear(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and not (arguments[2] & os.O_WRONLY or isinstance(arguments[0], int)):
            protect(arguments[0])

    sys.addaudithook(hear)


def protect(path: str | os.PathLike[str]) -> None:
    """Keep output off a file for the rest of the command."""
    if guard := _running[-1]:
        with suppress(OSError):  # The current folder may be gone.
            guard.inputs.add(str(Path(os.fsdecode(path)).absolute()))


def announce(root: Path, contents: Mapping[str, bytes]) -> None:
    if guard := _running[-1]:
        guard.before_edit(root, contents)


def refuse_protected(path: Path, real: Path) -> None:
    """Compare files and not names, so that no link, `..` or change of case gets by."""
    guard = _running[-1]
    found = next(filter(os.path.exists, (path, real)), None)
    if not guard or (found and not found.is_file()):
        return

    def is_it(other: Path | str | int) -> bool:
        with suppress(OSError, ValueError):
            if found:
                return os.path.samestat(found.stat(), os.stat(other))
            return isinstance(other, Path) and os.path.realpath(other) == str(real)
        return False

    inputs = list(guard.inputs)
    with not_inputs():
        if any(map(is_it, guard.plan_files(real, [path, Path(), *map(Path, inputs)]))):
            raise InputError(f"{path} is part of the plan", "Choose another file.")
    if is_it(0) or any(map(is_it, inputs)):
        raise InputError(f"{path} is an input of this command", "Choose another file.")


_PATIENCE_SECONDS = 60
_held: set[tuple[int, int, int]] = set()


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Keep other writers out of a folder's files. The holder may still write, and lock again.

    Hold it only from a read to the write that rests on it: others give up after a minute.
    """
    status = folder.stat()
    key = (threading.get_ident(), status.st_dev, status.st_ino)
    if key in _held:
        yield
        return
    try:
        with _lock(folder):
            _held.add(key)
            try:
                yield
            finally:
                _held.remove(key)
    except TimeoutError as error:
        message = f"another process keeps {folder} locked, so nothing was written"
        raise InputError(message, "Let it finish, and run the command again.") from error


if sys.platform == "win32":

    def _lock(folder: Path) -> AbstractContextManager[object]:
        from filelock import FileLock  # noqa: PLC0415

        return FileLock(folder / ".veriplan.lock", timeout=_PATIENCE_SECONDS)

else:
    import fcntl

    @contextmanager
    def _lock(folder: Path) -> Iterator[None]:
        """Lock the folder itself: that leaves no file behind, and ends with a killed process."""
        descriptor = os.open(folder, os.O_RDONLY)
        deadline = time.monotonic() + _PATIENCE_SECONDS
        try:
            while True:
                try:
                    fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    break
                except BlockingIOError:
                    if time.monotonic() > deadline:
                        raise TimeoutError from None
                    time.sleep(0.01)
            yield
        finally:
            os.close(descriptor)
