"""Running `veriplan consistency`."""

from __future__ import annotations

import json
import sys
from argparse import Namespace

from veriplan.cli import chosen_verifiers
from veriplan_ir._consistency.report import as_data, as_text
from veriplan_ir._consistency.result import consistency


def run(args: Namespace) -> int:
    results = [consistency(verifier, args.plugins) for verifier in chosen_verifiers(args)]
    code = max((result.exit_code for result in results), default=0)
    if args.format == "json":
        changes = list(map(as_data, results))
        several = {"schema_version": 1, "changes": changes, "all_consistent": code == 0}
        sys.stdout.write(json.dumps(changes[0] if len(changes) == 1 else several) + "\n")
    else:
        sys.stdout.write("\n".join(map(as_text, results)) or "There is no active change.\n")
    return code
