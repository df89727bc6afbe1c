"""A search in a process of its own, since on some polynomials Z3 overruns its timeout for ever."""

from __future__ import annotations

import faulthandler
import pickle
import subprocess
import sys
from time import monotonic

from veriplan_ir._consistency.problem import Section
from veriplan_ir._consistency.search import Found, search

_GRACE_SECONDS = 1.0
_LONGEST_SECONDS = 2**21
# Not `-m`, which would import from the working directory, where the plan's author can write.
_START = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import serve; serve()"


def search_apart(section: Section, seconds: float) -> Found:
    started = monotonic()
    child = subprocess.run(
        [sys.executable, "-c", _START, *filter(None, sys.path)],
        input=pickle.dumps((section, seconds)),
        capture_output=True,
        check=False,
    )
    if child.returncode == 0:
        found: Found = pickle.loads(child.stdout)
        return found
    if monotonic() - started >= seconds:
        return Found(unknown="timeout")
    return Found(unknown=f"its process ended with status {child.returncode}")


def serve() -> None:
    """Answer one question. The process ends itself in time, even if its parent is gone."""
    section, seconds = pickle.load(sys.stdin.buffer)
    patience = min(max(seconds, 0), _LONGEST_SECONDS) + _GRACE_SECONDS
    faulthandler.dump_traceback_later(patience, exit=True)
    pickle.dump(search(section, seconds), sys.stdout.buffer)
