"""The lock that writers of one folder share."""

from __future__ import annotations

import os
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from veriplan._data.source import InputError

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
