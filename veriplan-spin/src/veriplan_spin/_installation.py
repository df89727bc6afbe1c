"""Finding SPIN and a C compiler. This runs on every check, so it starts no process."""

from __future__ import annotations

import os
from shutil import which


def compiler() -> str | None:
    return next(filter(which, ("gcc", "cc", "clang")), None)


def missing() -> str | None:
    """Say what is absent and how to install it, if anything is."""
    if os.name != "posix":
        return "veriplan runs SPIN on Linux and macOS. On Windows, use WSL."
    tools = {"SPIN": which("spin"), "a C compiler": compiler()}
    absent = " and ".join(name for name, found in tools.items() if not found)
    if not absent:
        return None
    return (
        f"Install {absent}: `apt install spin gcc` on Debian or Ubuntu, "
        "`brew install spin` and `xcode-select --install` on macOS."
    )


def versions() -> str:
    """Tell one build of the tools from another by their files, which is quicker than asking."""
    paths = [os.path.realpath(which(tool) or tool) for tool in ("spin", compiler() or "cc")]
    files = [(path, os.stat(path)) for path in paths]
    return repr([(path, file.st_size, file.st_mtime_ns) for path, file in files])
