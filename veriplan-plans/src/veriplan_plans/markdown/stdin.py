"""`veriplan check --stdin`: tasks and requirements in one text."""

from __future__ import annotations

import sys
from argparse import Namespace
from dataclasses import replace
from pathlib import Path

from veriplan import (
    MAX_FILE_BYTES,
    Change,
    InputError,
    Project,
    Report,
    Verifier,
    as_document,
    find_root,
    text_of,
)
from veriplan.cli import chosen_settings

_NAME = "<stdin>"


def use_stdin(args: Namespace) -> None:
    if args.targets or args.change or getattr(args, "all", False):
        raise InputError("--stdin takes no target", "Give either the text or a change.")
    if args.junit:
        raise InputError("--junit needs a project", "Give a change in place of --stdin.")
    args.touched, args.report_of = [], lambda _targets, _args: _report(args)


def _report(args: Namespace) -> Report:
    root = find_root(Path.cwd()) or Path.cwd()
    settings = Project(root, chosen_settings(args), args.plugins).settings
    own = (it for it in settings.findings if it.location and it.location.file == settings.file)
    text = as_document(text_of(sys.stdin.buffer.read(MAX_FILE_BYTES + 1), _NAME), _NAME)
    change = Change("stdin", "", tasks=text, specs=(("stdin", text),))
    return Report(
        (Verifier(change, replace(settings, findings=tuple(own)), args.plugins).report(),)
    )
