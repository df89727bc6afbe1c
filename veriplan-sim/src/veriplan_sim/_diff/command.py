"""From the command line to an exit code."""

from __future__ import annotations

import json
from argparse import Namespace

from veriplan import InputError
from veriplan.cli import write_output
from veriplan_sim._diff.compare import compare
from veriplan_sim._diff.report import as_data, as_text
from veriplan_sim._diff.sources import Source


def run(args: Namespace) -> int:
    if args.against is None and len(args.plans) == 2:
        old, new = (Source.find(each).verifier(args.plugins) for each in args.plans)
    elif args.against is not None and len(args.plans) < 2:
        source = Source.find(args.plans[0] if args.plans else None)
        old, new = source.verifier(args.plugins, args.against), source.verifier(args.plugins)
    else:
        raise InputError(
            "diff compares two versions of a plan",
            "Write `veriplan diff OLD NEW`, or `veriplan diff [TARGET] --against GIT_REF`.",
        )
    result = compare(old, new)
    output = json.dumps(as_data(result)) + "\n" if args.format == "json" else as_text(result)
    write_output(output, None)
    return {True: 0, False: 1, None: 2}[result.equivalent]
