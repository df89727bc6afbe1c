"""What leaves a plan's runs unknown, so that it can be neither simulated nor compared."""

from __future__ import annotations

from collections.abc import Iterator

from veriplan import InputError, Verifier
from veriplan_sim._notes import notes_of


def faults(verifier: Verifier) -> Iterator[InputError]:
    """Yield each fault, whatever severity the settings give it."""
    plan, model = verifier.plan, verifier.model
    yield from plan.change.errors
    findings = (*plan.findings, *model.variables.findings, *notes_of(model).findings)
    for finding in dict.fromkeys(findings):
        if finding.severity == "blocker":
            yield InputError(finding.message, finding.fix or "", finding.location)
    for link in model.broken:
        yield InputError(link.error.message, link.error.fix, link.location)
    if model.cyclic_waits:
        cycles = [each for each in verifier.findings if each.code == "cycle"]
        for cycle in cycles:
            yield InputError(cycle.message, cycle.fix or "", cycle.location)
        if not cycles:
            yield InputError(f"{plan.name} has a cycle of waits", "`veriplan check` shows it.")
    if not plan.tasks and not plan.change.errors:
        yield InputError(f"{plan.name} has no tasks", "Write one `- [ ] 1.1 Task` on each line.")
