"""Reading what SPIN's verifier prints. Silence is never taken for an answer."""

from __future__ import annotations

import re

from veriplan import Step
from veriplan.logic import STATUSES
from veriplan.model import GaveUpError

MEMORY_MB = 400

_FOUND = re.compile(
    r"^pan:1: (assertion violated(?! - invalid)|acceptance cycle|end state in claim reached)",
    re.MULTILINE,
)
_ERRORS = re.compile(r"^State-vector \d+ byte, depth reached \d+, errors: (\d+)$", re.MULTILINE)
_STEP = re.compile(rf"^step (\d+) ({'|'.join(STATUSES)})$", re.MULTILINE)
_LIMITS = {
    "max search depth too small": "it reached its depth limit",
    "depth limit reached": "it reached its depth limit",
    "VECTORSZ": "its state vector is too small",
    "MEMLIM bound": f"it passed its limit of {MEMORY_MB} MB; name fewer tasks",
    "out of memory": "it ran out of memory; name fewer tasks",
}


def found_run(code: int, output: str, *, cycles: bool) -> bool:
    """Say whether a search found a run. No is said only of a search that shows it was whole."""
    for message, reason in _LIMITS.items():
        if message in output:
            raise GaveUpError(f"SPIN's search was cut short: {reason}")
    if "Interrupted" in output:
        raise GaveUpError("SPIN's search was cut short: it was interrupted", "undecidable")
    errors = _ERRORS.findall(output) if code == 0 else []
    if errors == ["1"] and _FOUND.search(output):
        return True
    signs = [r"^Full statespace search", r"never claim\s+\+", r"^pan: elapsed time"]
    if cycles:
        signs.append(r"acceptance\s+cycles\s+\+")
    whole = all(re.search(sign, output, re.MULTILINE) for sign in signs)
    if errors == ["0"] and whole and "Search not completed" not in output:
        return False
    raise GaveUpError(f"SPIN did not complete its search: {complaint(code, output)}", "undecidable")


def trail_steps(code: int, output: str) -> tuple[Step, ...]:
    """Read the steps that the model prints while its trail is replayed."""
    if code or not re.search(r"trail ends after|assertion violated", output):
        raise GaveUpError(
            f"SPIN could not replay its trail: {complaint(code, output)}", "undecidable"
        )
    return tuple(Step(int(task), status) for task, status in _STEP.findall(output))


def complaint(code: int, output: str) -> str:
    """Pick the line that best says what went wrong."""
    lines = [line.strip() for line in output.splitlines() if line.strip()]
    telling = [
        line for line in lines if re.search(r"error\b|^pan:\d|not completed", line, re.IGNORECASE)
    ]
    ending = f"it was ended by signal {-code}" if code < 0 else f"it exited with code {code}"
    return (telling or lines or [ending])[0][:200]
