"""Running `veriplan prompt` on files."""

from __future__ import annotations

from argparse import Namespace
from dataclasses import replace

from veriplan import InputError, Verifier
from veriplan.cli import chosen_targets, chosen_verifiers, complain, name_one, write_output
from veriplan_ir._consistency.solve import INSTALL_Z3, z3_installed
from veriplan_ir._prompt import faults, template
from veriplan_ir._prompt.brief import find_task, variables


def _the_change(args: Namespace) -> Verifier:
    found = list(chosen_verifiers(args))
    if not found:
        raise InputError("there is no active change", "Name a change's folder.")
    if len(found) > 1:
        message = f"a brief is for one change, and here are {len(found):,}"
        raise InputError(message, name_one(chosen_targets(args)))
    change = found[0].plan.change
    if change.errors:
        raise change.errors[0]
    # Under these settings, what blocks is what hides a task, an order or a claim.
    settings = replace(found[0].settings, profile="lax", severity={}, compare=False)
    return Verifier(change, settings, args.plugins)


def run(args: Namespace) -> int:
    """Print nothing on stdout unless it is a whole brief, for an agent may be reading it."""
    source = template.read(args.template) if args.template else template.built_in()
    if args.show_template:
        write_output(source.text, args.output)
        return 0
    verifier = _the_change(args)
    task = None if args.task is None else find_task(verifier.plan, args.task)
    report = verifier.report()
    found = list(faults.in_plan(report))
    if z3_installed():
        found += faults.in_requirements(verifier, args.plugins)
    else:
        complain("contradictions were not looked for, as Z3 is not installed", INSTALL_Z3)
    found = list(dict.fromkeys(found))
    for fault in found:
        complain(*fault.lines)
    if found and not args.force:
        complain(
            f"no brief for {report.name}",
            "Mend the plan (`veriplan check --lax` suggests how), or pass --force.",
        )
        return max(fault.exit_code for fault in found)
    problems = ["\n  ".join(fault.lines) for fault in found]
    write_output(template.render(source, variables(verifier, report, task, problems)), args.output)
    return 0
