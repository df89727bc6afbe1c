"""`veriplan audit`: against a seal, or with `--since` against a commit."""

from __future__ import annotations

from argparse import Namespace
from dataclasses import replace

from veriplan import InputError, Project, Target
from veriplan.cli import write_output
from veriplan_audit._audit.report import as_json, as_junit, as_text
from veriplan_audit._audit.result import Audit
from veriplan_audit._change import archived_name, one_change, project_name
from veriplan_audit._evidence import forget, remember
from veriplan_trace.redaction import Redactor
from veriplan_trace.signals import signals_unwind


@signals_unwind()
def run(args: Namespace) -> int:
    args.targets = list(map(archived_name, args.targets))
    args.change = args.change and list(map(archived_name, args.change))
    if args.since is None:
        if args.challenge:
            raise InputError("--challenge goes with --since", "Or run `veriplan challenge`.")
        return _sealed(args)
    if args.expect_seal is not None:
        raise InputError("--since audits without a seal", "Leave out --expect-seal, or --since.")
    from veriplan_audit._since.auditor import audits  # noqa: PLC0415

    found = audits(args)
    _write(args, found)
    codes = {each.exit_code for each in found.values()}
    return 1 if 1 in codes else max(codes)


def _sealed(args: Namespace) -> int:
    from veriplan_audit._audit.sealed import audit  # noqa: PLC0415

    target, verifier = one_change(args)
    # First, so that an audit that fails in any way, or is killed, leaves no earlier pass standing.
    forget(verifier.plan.change)
    result = audit(target, args.plugins, args.expect_seal)
    _write(args, {target: result})
    settings = Project(target.root, {"cache": args.cache}, args.plugins).settings
    if result.exit_code == 0 and settings.cache and not result.commit:
        remember(result, target.code_root, verifier.plan.change)
    return result.exit_code


def _write(args: Namespace, audits: dict[Target, Audit]) -> None:
    for target, each in audits.items():
        each.project = project_name(args, target)
        redact = Redactor(target.read())  # A plugin's message may name a path or a secret.
        each.problems = [replace(it, message=redact(it.message)) for it in each.problems]
    if args.write_junit:
        write_output(as_junit(audits.values()), args.write_junit)
    as_one = "".join if args.format == "json" else "\n".join
    write_output(as_one(map(as_json if args.format == "json" else as_text, audits.values())), None)
