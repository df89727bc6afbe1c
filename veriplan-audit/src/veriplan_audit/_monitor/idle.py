"""Finding the monitors that no run of the plan could trigger."""

from __future__ import annotations

from veriplan import Form, Verifier
from veriplan.logic import MEANING
from veriplan.model import GaveUpError, Guard, Meter
from veriplan_audit._monitor.engine import Standing
from veriplan_reductions.outcomes import endings


def is_idle(verifier: Verifier, standing: Standing) -> bool:
    """Whether a claim's condition is known never to happen while the work keeps to the plan."""
    claim = standing.claim
    if claim.form and claim.form.kind == "deadline":
        return _never_timed(verifier, claim.form)
    return claim.condition is not None and any(
        (finding.code, finding.location) == ("vacuous-claim", claim.location)
        for finding in verifier.result(standing.requirement).findings
    )


def _never_timed(verifier: Verifier, form: Form[str]) -> bool:
    model, meter = verifier.model, Meter(verifier.settings.budget)
    sides = map(model.plan.directory.all_members, filter(None, (form.left, form.right)))
    both_run = tuple(Guard(tasks, MEANING["done"], True) for tasks in sides)
    try:
        return not endings(model, (), both_run, meter)
    except GaveUpError:
        return False
