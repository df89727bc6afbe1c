"""The built-in commands: `veriplan check` and `veriplan plugins`."""

from __future__ import annotations

import json
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import cast

from veriplan._data.claim import Checker
from veriplan._data.extras import Command, Extension
from veriplan._data.finding import Finding, input_finding
from veriplan._data.report import ChangeReport, Report, Style
from veriplan._data.settings import STAGES, Settings
from veriplan._data.source import InputError
from veriplan._engine.checkers import Checkers
from veriplan._engine.project import Project, evidenced_root, linked_report, only_root, render
from veriplan._engine.verifier import Verifier
from veriplan._plugins import PluginInfo, Plugins
from veriplan.cli import (
    add_cache_option,
    add_format_option,
    add_junit_option,
    add_output_option,
    add_profile_options,
    add_target_options,
    chosen_settings,
    chosen_targets,
    chosen_verifiers,
    complain,
    progress,
    stdout_style,
    write_output,
)
from veriplan.hookspecs import hookimpl
from veriplan.layout import (
    default_layout,
    find_root,
    layouts_of,
    projects_below,
)
from veriplan.reporting import Page, aligned, write_findings
from veriplan.wording import listing

_OTHER_NAMES_FOR_TEXT = ("human", "openspec")  # The Rust tool's.


@hookimpl(tryfirst=True)
def veriplan_commands() -> list[Command]:
    return [CHECK, PLUGINS]


@hookimpl(trylast=True)
def veriplan_extensions() -> list[Extension]:
    return [Extension("check", _with_known_format)]


def _arguments(parser: ArgumentParser) -> None:
    add_target_options(parser)
    add_profile_options(parser)
    add_junit_option(parser)
    add_output_option(parser)
    add_cache_option(parser)
    add = parser.add_argument
    add("--phase", dest="stage", choices=STAGES, help="stop after this stage")
    add("--format", help="text (the default), json, html, sarif, github, markdown, or a plugin's")
    add("-v", "--verbose", action="store_true", help="list every task, requirement and finding")
    add("--checker", metavar="NAME", help="the model checker; `veriplan plugins` lists them")
    add(
        "--compare",
        action="store_true",
        help="ask every installed checker; exit 2 unless they agree",
    )
    add("--require-tests", action="store_true", default=None, help="exit 1 on `needs-test`")
    # An extension may choose the changes (`touched`), check them (`report_of`), revise the saved
    # report and add a note (`revise`), and give its text (`text_of`) and exit code (`code_of`).
    parser.set_defaults(touched=None, report_of=None, revise=None, text_of=None, code_of=None)


def _with_known_format(args: Namespace, proceed: Callable[[Namespace], int]) -> int:
    """Refuse an unknown format before an extension's `args.run` edits any file."""
    _format(args)
    return proceed(args)


def _check(args: Namespace) -> int:
    chosen = _format(args)
    check = partial(_checked, args)
    report, note = args.revise(check, args) if args.revise else (check(), "")
    style = Style(args.verbose) if args.output else stdout_style(verbose=args.verbose)
    text = args.text_of(report, style, args) if args.text_of and chosen == "text" else None
    if text is None:
        text = render(report, chosen, style, args.plugins)
    if note and chosen == "text":
        text += f"\n{note}\n"
    elif note:
        complain(note)
    write_output(text, args.output)
    if args.code_of:
        return int(args.code_of(report))
    if not (report.changes or args.targets) and (below := projects_below(Path.cwd())):
        complain(f"the projects below this folder were not checked: {below}", "Give their folders.")
    return report.exit_code


def _format(args: Namespace) -> str:
    formats = sorted(name for _, name in args.plugins.gather("veriplan_formats", str, []))
    suffix = args.output.suffix.lower().lstrip(".") if args.output else ""
    implied = "markdown" if suffix == "md" else suffix
    chosen: str = args.format or (implied if implied in formats else "text")
    if chosen in _OTHER_NAMES_FOR_TEXT:
        return "text"
    if chosen not in formats:
        raise InputError(f"there is no format `{chosen}`", f"Choose {listing(formats, 'or')}.")
    return chosen


CHECK = Command(
    name="check",
    help="give every requirement a verdict",
    run=_check,
    arguments=_arguments,
    rests_on=(),
    example="veriplan check\nveriplan check add-login --lax -v\nveriplan check app --format json",
    group="every day",
)


def _checked(args: Namespace) -> Report:
    """Check, and save the results in each project."""
    report = _report(args)
    for plugin in args.plugins.implementers("veriplan_save_results"):
        args.plugins.call(plugin, "veriplan_save_results", object, report=report)
    return report


def _report(args: Namespace) -> Report:
    if args.junit:
        targets = chosen_targets(args)
        project = Project(only_root(targets, args.targets), chosen_settings(args), args.plugins)
        with progress(lambda: "Checking, with the results of tests"):
            return linked_report(project, targets, args.junit)
    if args.report_of:
        return cast("Report", args.report_of(chosen_targets(args), args))
    whole = not args.change and getattr(args, "touched", None) is None
    if whole and (root := evidenced_root(args.targets, args.plugins)):
        project = Project(root, chosen_settings(args), args.plugins)
        with progress(lambda: "Checking, with the evidence of plugins"):
            return linked_report(project, chosen_targets(args), None)
    return _in_turn(list(chosen_verifiers(args)))


def _in_turn(verifiers: Sequence[Verifier]) -> Report:
    reports: list[ChangeReport] = []

    def status() -> str:
        at = min(len(reports), len(verifiers) - 1)
        position = f"[{at + 1}/{len(verifiers)}] " if len(verifiers) > 1 else ""
        return position + verifiers[at].status

    with progress(status):
        reports.extend(verifier.report() for verifier in verifiers)
    return Report(tuple(reports))


SCHEMA_VERSION = 1


def _state(info: PluginInfo) -> tuple[str, str]:
    if info.disabled:
        root = find_root(Path.cwd())
        layout = layouts_of(root)[0] if root else default_layout()
        return "·", f"turned off in {layout.settings}"
    if info.error:
        return "✗", "failed"
    return "✓", ", ".join(hook.removeprefix("veriplan_") for hook in info.hooks)


def _list_plugins(args: Namespace) -> int:
    plugins: Plugins = args.plugins
    findings = []
    try:
        plugins = plugins.without(
            Project(find_root(Path.cwd()) or Path.cwd(), {}, plugins).settings.disable
        )
    except InputError as error:
        findings.append(input_finding(error))
    findings += [*plugins.findings(), *Checkers(plugins, Settings()).findings]
    checkers = [checker for _, checker in plugins.gather("veriplan_checker", Checker, [])]
    show = _as_json if args.format == "json" else _as_text
    sys.stdout.write(show(plugins.infos, checkers, findings))
    return 2 if any(finding.severity == "blocker" for finding in findings) else 0


def _as_json(infos: list[PluginInfo], checkers: list[Checker], findings: list[Finding]) -> str:
    data = {
        "schema_version": SCHEMA_VERSION,
        "plugins": [
            {
                "name": info.name,
                "distribution": info.origin,
                "hooks": info.hooks,
                "error": info.error,
                "disabled": info.disabled,
            }
            for info in infos
        ],
        "checkers": [{"name": each.name, "missing": each.missing} for each in checkers],
        "findings": [{"code": each.code, "message": each.message} for each in findings],
    }
    return json.dumps(data, indent=2) + "\n"


def _as_text(infos: list[PluginInfo], checkers: list[Checker], findings: list[Finding]) -> str:
    page = Page(stdout_style(verbose=True))
    marks, states = zip(*map(_state, infos), strict=True)
    rows = [(info.name, info.origin, state) for info, state in zip(infos, states, strict=True)]
    for mark, line in zip(marks, aligned(rows), strict=True):
        page.line(f"{mark} ", line)
    page.gap()
    for each in checkers:
        name = f"{each.name} (default)" if each.default else each.name
        page.line(f"Checker {name}: ", f"cannot run. {each.missing}" if each.missing else "ready")
    page.gap()
    write_findings(page, findings, most=None)
    return str(page)


PLUGINS = Command(
    name="plugins",
    help="list the plugins and where each is from, with any that failed or are turned off",
    run=_list_plugins,
    arguments=add_format_option,
    example="veriplan plugins",
)
