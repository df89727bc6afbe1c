"""From the command line to an exit code."""

from __future__ import annotations

import json
from argparse import Namespace

from veriplan import InputError
from veriplan.cli import chosen_targets, write_output
from veriplan_sim._diff.compare import compare
from veriplan_sim._diff.report import as_data, as_text
from veriplan_sim._diff.sources import Source


def run(args: Namespace) -> int:
    sources = _sources(args)
    old = sources[0].verifier(args.plugins, args.against)
    new = sources[-1].verifier(args.plugins)
    result = compare(old, new)
    output = json.dumps(as_data(result)) + "\n" if args.format == "json" else as_text(result)
    write_output(output, None)
    return {True: 0, False: 1, None: 2}[result.equivalent]


def _sources(args: Namespace) -> list[Source]:
    """Find OLD and NEW, or with `--against` the one plan."""
    wanted = 2 if args.against is None else 1
    if args.change:
        targets = chosen_targets(Namespace(targets=args.plans, change=args.change))
        if len(targets) == wanted:
            return list(map(Source, targets))
    elif len(given := args.plans or [None]) == wanted:
        return list(map(Source.find, given))
    raise InputError(
        "diff compares two versions of a plan",
        "Write `veriplan diff OLD NEW`, or `veriplan diff [TARGET] --against GIT_REF`.",
    )
