"""Running `veriplan consistency`."""

from __future__ import annotations

import json
import sys
from argparse import Namespace

from veriplan.cli import chosen_verifiers
from veriplan.wording import project_names
from veriplan_ir._consistency.report import as_data, as_text
from veriplan_ir._consistency.result import consistency


def run(args: Namespace) -> int:
    results, roots = [], []
    for verifier in chosen_verifiers(args):
        results.append(consistency(verifier, args.plugins))
        roots.append(verifier.plan.change.root)
    projects = list(map(project_names(roots).get, roots))
    code = max((result.exit_code for result in results), default=0)
    if args.format == "json":
        changes = list(map(as_data, results, projects))
        compared = any(result.checked for result in results)
        everything = False if code else compared or None
        several = {"schema_version": 1, "changes": changes, "all_consistent": everything}
        sys.stdout.write(json.dumps(changes[0] if len(changes) == 1 else several) + "\n")
    else:
        text = "\n".join(map(as_text, results, projects))
        sys.stdout.write(text or "There is no active change.\n")
    return code
