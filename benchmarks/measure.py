"""Timing whole commands, and printing tables."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

VERIPLAN = (sys.executable, "-m", "veriplan")
CORPUS = Path(__file__).resolve().parents[2] / "shared" / "corpus"
_NODE_TOOLS = Path(__file__).resolve().parents[1] / "tests/node/node_modules/.bin"
OPENSPEC = shutil.which("openspec", path=_NODE_TOOLS) or shutil.which("openspec")
# An installed package has its bytecode, so let a checkout keep its own.
_ENVIRONMENT = {**os.environ, "OPENSPEC_TELEMETRY": "0", "PYTHONDONTWRITEBYTECODE": ""}


class Measure(NamedTuple):
    seconds: float
    megabytes: float
    output: str


def measure(*command, cwd=None):
    """Run a command once, for its wall time and the peak memory of its largest process."""
    with tempfile.TemporaryFile("w+", encoding="utf-8") as output:
        started = time.perf_counter()
        process = subprocess.Popen(
            command, cwd=cwd, stdout=output, stderr=subprocess.DEVNULL, env=_ENVIRONMENT
        )
        _, process.returncode, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        output.seek(0)
        return Measure(seconds, usage.ru_maxrss / 1024, output.read())


def medians(*commands, cwd=None, rounds=5):
    """Run commands in turn, several times over, and give each one's median run."""
    runs = [[measure(*command, cwd=cwd) for command in commands] for _ in range(rounds)]
    return [sorted(column)[rounds // 2] for column in zip(*runs, strict=True)]


def copy_of(project, scratch):
    """Copy a project of the corpus, so that it can be written to."""
    root = scratch / project
    shutil.copytree(CORPUS / project, root, copy_function=shutil.copyfile)
    for folder in (root, *(path for path in root.rglob("*") if path.is_dir())):
        folder.chmod(0o755)
    return root


def largest_change(root):
    changes = (path.parent for path in root.glob("openspec/changes/*/tasks.md"))
    return max(changes, key=lambda folder: sum(p.stat().st_size for p in folder.rglob("*.md"))).name


def table(*headings):
    row(*headings)
    row(*["---"] * len(headings))


def row(*cells):
    print(f"| {' | '.join(map(str, cells))} |", flush=True)
