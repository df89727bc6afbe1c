"""`veriplan check --fix` and `--diff`."""

from __future__ import annotations

import os
from argparse import Namespace
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

from veriplan import (
    Change,
    ChangeReport,
    InputError,
    Settings,
    Verifier,
    as_written,
    edit_files,
    verifiers,
)
from veriplan.cli import chosen_settings, chosen_targets, complain, write_output
from veriplan.wording import counted
from veriplan_plans.fix.safe import FixedCopy
from veriplan_plans.text_edits import patch

_MOST_LISTED = 10


def run(args: Namespace, proceed: Callable[[Namespace], int]) -> int:
    """Fix the files on disk, even in a commit hook, whose check then reads what is staged."""
    fixed = False

    def write(options: Namespace) -> int:
        nonlocal fixed
        fix(options)
        fixed = True
        return 0

    code = proceed(Namespace(**vars(args) | {"run": diff if args.diff else write, "on_disk": True}))
    return proceed(args) if fixed else code


def _safe_fixes(args: Namespace) -> Iterator[tuple[str, ChangeReport, FixedCopy]]:
    """Give each change's fixes, and what to put before its paths if there are several projects."""
    if args.stdin:
        raise InputError("--stdin gives no file to fix", "Give a change in place of --stdin.")
    targets = chosen_targets(args)
    several = len({target.root for target in targets}) > 1
    for target, verifier in zip(
        targets, verifiers(targets, chosen_settings(args), args.plugins), strict=True
    ):
        settings = replace(verifier.settings, compare=False, severity={})

        def check(change: Change, settings: Settings = settings) -> ChangeReport:
            return Verifier(change, settings, args.plugins).report()

        report = check(verifier.plan.change)
        prefix = f"{Path(os.path.relpath(target.root)).as_posix()}/" if several else ""
        yield prefix.removeprefix("./"), report, FixedCopy(report, check)


def fix(args: Namespace) -> None:
    """Write the safe fixes, and list them on stderr. An unwritable change stops no other."""
    lines = []
    for prefix, report, fixes in _safe_fixes(args):
        try:
            if root := report.plan.change.root:
                edit_files(root, {path: (old, new) for path, old, new in fixes.files()})
                lines += [f"{prefix}{each.edits[0].start}: {each.title}" for each in fixes.made]
        except InputError as error:
            complain(prefix + str(error).splitlines()[0], error.fix)
    made = counted(len(lines), "safe change")
    if len(lines) > _MOST_LISTED and not args.verbose:
        lines[_MOST_LISTED:] = [f"and {len(lines) - _MOST_LISTED:,} more"]
    complain(f"made {made}", *lines)


def diff(args: Namespace) -> int:
    """Show the safe fixes as a patch, and give the exit code of the files as they are."""
    text, code = "", 0
    for prefix, report, fixes in _safe_fixes(args):
        code = max(code, report.exit_code)
        for path, *versions in fixes.files():
            text += patch(prefix + path, *map(as_written, versions))
    write_output(text, args.output)
    if not text:
        advice = ["`veriplan check` says what is wrong."] if code else []
        complain("there is no safe fix to make", *advice)
    return code
