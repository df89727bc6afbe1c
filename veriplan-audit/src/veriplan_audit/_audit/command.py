"""From the command line to an audit, and from the audit to its reports."""

from __future__ import annotations

from argparse import Namespace
from dataclasses import replace

from veriplan import Project
from veriplan.cli import write_output
from veriplan_audit._audit.auditor import audit
from veriplan_audit._audit.json import as_json
from veriplan_audit._audit.junit import as_junit
from veriplan_audit._audit.record import forget, remember
from veriplan_audit._audit.text import as_text
from veriplan_audit._change import one_change, project_name
from veriplan_trace.redaction import Redactor


def run(args: Namespace) -> int:
    target, verifier = one_change(args)
    # First, so that an audit that fails in any way, or is killed, leaves no earlier pass standing.
    forget(verifier.plan.change)
    result = audit(target, verifier, args.expect_seal)
    result.project = project_name(args, target)
    redact = Redactor(verifier.plan.change)  # A plugin's message may name a path or a secret.
    result.problems = [replace(each, message=redact(each.message)) for each in result.problems]
    if args.write_junit:
        write_output(as_junit(result), args.write_junit)
    settings = Project(target.root, {"cache": args.cache}, args.plugins).settings
    if result.exit_code == 0 and settings.cache:
        remember(result, target.code_root, verifier.plan.change)
    write_output(as_json(result) if args.format == "json" else as_text(result), None)
    return result.exit_code
