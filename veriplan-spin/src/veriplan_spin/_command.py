"""`veriplan promela`."""

from __future__ import annotations

from argparse import Namespace

from veriplan import InputError
from veriplan.cli import chosen_targets, chosen_verifiers, complain, name_one, write_output
from veriplan_spin._whole import omission, promela


def run(args: Namespace) -> int:
    verifiers = list(chosen_verifiers(args))
    if len(verifiers) != 1:
        raise InputError(
            f"a Promela model is of one change, and there are {len(verifiers)}",
            name_one(chosen_targets(args)) if verifiers else "Give a change's name or folder.",
        )
    (verifier,) = verifiers
    plan, model = verifier.plan, verifier.model
    if plan.change.errors:
        raise plan.change.errors[0]
    claims = [(each, claim) for each in plan.requirements for claim in verifier.claims(each)]
    write_output(promela(plan.name, model, claims), args.output)
    for _, claim in claims:
        if claim.category != "behavioural" and (reason := omission(claim)):
            complain(f"{claim.location}: this claim is left out of the model: {reason}")
    return 0
