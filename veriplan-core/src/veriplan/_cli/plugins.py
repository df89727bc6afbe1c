"""`veriplan plugins`."""

from __future__ import annotations

import json
import sys
from argparse import Namespace
from pathlib import Path

from veriplan._cli.options import add_format_option
from veriplan._cli.streams import stdout_style
from veriplan._data.claim import Checker
from veriplan._data.command import Command
from veriplan._data.finding import Finding, input_finding
from veriplan._data.settings import Settings
from veriplan._data.source import InputError
from veriplan._engine.checkers import Checkers
from veriplan._engine.plugins import PluginInfo, Plugins
from veriplan._engine.project import Project
from veriplan._report.claims import write_findings
from veriplan._report.terminal import Page, aligned
from veriplan.layout import default_layout, find_root, layouts_of

SCHEMA_VERSION = 1


def _state(info: PluginInfo) -> tuple[str, str]:
    if info.disabled:
        root = find_root(Path.cwd())
        layout = layouts_of(root)[0] if root else default_layout()
        return "·", f"turned off in {layout.settings}"
    if info.error:
        return "✗", "failed"
    return "✓", ", ".join(hook.removeprefix("veriplan_") for hook in info.hooks)


def _run(args: Namespace) -> int:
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
    run=_run,
    arguments=add_format_option,
    example="veriplan plugins",
)
