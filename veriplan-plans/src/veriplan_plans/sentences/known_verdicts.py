"""The conformance suite's claims. Each form and operator stands beside its opposite."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Literal


def _cases(
    tasks: str, *pairs: tuple[str, str]
) -> Iterator[tuple[str, str, Literal["holds", "violated"]]]:
    for kept, broken in pairs:
        yield tasks, kept, "holds"
        yield tasks, broken, "violated"


def _formulas(tag: str, kept: str, broken: str) -> tuple[str, str]:
    block = "The plan SHALL keep this:\n\n```{}\n{}\n```".format
    return block(tag, kept), block(tag, broken)


_ORDER = _cases(
    """\
## 1. Prepare
- [ ] 1.1 Design (takes: 1h)
- [x] 1.2 Review (takes: 2h)
## 2. Build [concurrent]
- [ ] 2.1 API
- [ ] 2.2 Worker
- [ ] 2.3 Client (after: 2.1)
""",
    ("T1.1 SHALL complete BEFORE T2.3.", "T2.2 SHALL complete BEFORE T2.3."),
    ("T2.3 SHALL run AFTER T2.1.", "T1.1 SHALL run AFTER T1.2."),
    ("T2.2 MUST NOT start until T1.2 completes.", "T1.1 SHALL succeed BEFORE T1.2 starts."),
    ("T2.2 SHALL run CONCURRENTLY WITH T2.3.", "T2.1, T2.2, T2.3 SHALL run CONCURRENTLY."),
    ("T2.1 MUST NOT run CONCURRENTLY WITH T2.3.", "T2.1 MUST NOT run CONCURRENTLY WITH T2.2."),
    (
        "AT MOST ONE of T1.2, T2.1, T2.3 SHALL be active.",
        "AT MOST ONE of T1.2, T2.2, T2.3 SHALL be active.",
    ),
    ("IF T2.1 completes THEN T2.3 SHALL run.", "IF T2.1 fails THEN T2.2 SHALL run."),
    ("T2.2 SHALL NOT wait for T2.1.", "T2.3 SHALL NOT wait for T2.1."),
    ("T1.1 SHALL NOT run after T1.2 fails.", "T2.2 SHALL NOT run after T2.1 fails."),
    ("A failure of T2.1 SHALL NOT prevent T1.1.", "IF T2.1 fails THEN T1.1 SHALL NOT run."),
    (
        "At most 2 of T2.1, T2.2, T2.3 SHALL run at once.",
        "At most 1 of T2.1, T2.2, T2.3 SHALL run at once.",
    ),
    ("T1.2 SHALL take at least 2 hours.", "T1.2 SHALL take at least 3 hours."),
    ("T1.2 SHALL complete WITHIN 3 hours.", "T1.2 SHALL complete WITHIN 2 hours."),
    _formulas("invariant", "done(T2.3) -> done(T2.1)", "done(T2.3) -> done(T2.2)"),
    _formulas("ltl", "pending(T2.3) U done(T2.1)", "!active(T2.3) U failed(T2.1)"),
    _formulas("ltl", "done(T2.1) R pending(T2.3)", "done(T2.2) R pending(T2.3)"),
    _formulas("ltl", "<>[]done(T2.2)", "[]<>active(T2.2)"),
    _formulas("ltl", "X active(T1.1)", "X X succeeded(T1.1)"),
    # A task that the formula does not name can take the next step.
    _formulas("ltl", "[](active(T1.2) -> X done(T1.2))", "[](active(T2.1) -> X done(T2.1))"),
    _formulas("ctl", "EG !failed(T2.1)", "EG pending(T2.1)"),
    _formulas("ctl", "AF done(T2.3)", "AF succeeded(T2.3)"),
)

_GUARDS = _cases(
    """\
## 1. Migrate [concurrent]
- [ ] 1.1 Back up
- [ ] 1.2 Migrate (needs: 1.1)
- [ ] 1.3 Restore (on-failure: 1.2)
- [ ] 1.4 Announce (needs: 1.2)
- [ ] 1.5 Thank the team (needs: 1.3, 1.4)
""",
    ("T1.4 SHALL run only AFTER T1.1 succeeds.", "T1.3 SHALL run only AFTER T1.2 succeeds."),
    ("IF T1.2 fails THEN T1.3 SHALL run.", "IF T1.1 fails THEN T1.3 SHALL run."),
    ("IF T1.2 succeeds THEN T1.4 SHALL run.", "IF T1.1 succeeds THEN T1.4 SHALL run."),
    ("IF T1.1 fails THEN T1.4 SHALL NOT run.", "IF T1.2 fails THEN T1.3 SHALL NOT run."),
    ("IF T1.4 runs THEN T1.2 SHALL run.", "A failure of T1.1 SHALL NOT prevent T1.2."),
    ("T1.2 SHALL be skipped only if T1.1 fails.", "T1.4 SHALL be skipped only if T1.2 fails."),
    ("T1.5 SHALL never run.", "T1.3 SHALL never run."),
    ("T1.1 SHALL ALWAYS run.", "T1.4 SHALL ALWAYS run."),
    ("T1.3 SHALL be reachable.", "T1.5 SHALL be reachable."),
    # No order keeps these two apart, only the outcome of a task that neither sentence names.
    ("AT MOST ONE of T1.3, T1.4 SHALL be active.", "T1.3 SHALL run CONCURRENTLY WITH T1.4."),
    _formulas("ltl", "<>failed(T1.2) <-> <>active(T1.3)", "[](failed(T1.2) -> <>active(T1.3))"),
    _formulas("ltl", "<>skipped(T1.3) || <>skipped(T1.4)", "<>done(T1.3) || <>done(T1.4)"),
    _formulas("ctl", "AG(failed(T1.2) -> AF done(T1.3))", "AG EF done(T1.3)"),
    # T1.2 settles the fate of T1.4 while it is still pending.
    _formulas("ctl", "EF(pending(T1.4) && AF done(T1.4))", "AG(pending(T1.4) -> EF done(T1.4))"),
)

_GROUPS = _cases(
    """\
## 1. Build
- [ ] 1.1 Services
  - [ ] 1.1.1 [P] API
  - [ ] 1.1.2 [P] Worker
- [ ] 1.2 Clean up (on-failure: 1.1)
## 2. Ship
- [ ] 2.1 Release (needs: 1.1)
## 3. Write [after: none]
- [ ] 3.1 Notes
""",
    ("T1.1 SHALL complete BEFORE T1.2.", "T1.1.1 SHALL complete BEFORE T1.1.2."),
    ("Phase 1 SHALL complete BEFORE phase 2.", "Phase 1 SHALL complete BEFORE phase 3."),
    ("T1.1 SHALL succeed BEFORE T2.1 starts.", "T1.1 SHALL succeed BEFORE T1.2 starts."),
    ("T1.1 SHALL run CONCURRENTLY WITH T3.1.", "T1.1 SHALL run CONCURRENTLY WITH T2.1."),
    ("IF T1.1.2 fails THEN T1.2 SHALL run.", "IF T1.1 fails THEN T2.1 SHALL run."),
    ("Phase 1 SHALL ALWAYS run.", "Phase 2 SHALL ALWAYS run."),
    # An unused rollback does not hold its phase back, and a group can fail before it is done.
    _formulas("ctl", "EF(succeeded(phase 1) && skipped(T1.2))", "AG(failed(T1.1) -> done(T1.1))"),
)

CASES = (*_ORDER, *_GUARDS, *_GROUPS)
