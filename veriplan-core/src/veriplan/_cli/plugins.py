"""`veriplan plugins`."""

from __future__ import annotations

import json
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from veriplan._cli.streams import stdout_style
from veriplan._data.claim import Checker
from veriplan._data.command import Command
from veriplan._data.finding import input_finding
from veriplan._data.settings import Settings
from veriplan._data.source import InputError
from veriplan._engine.checkers import Checkers
from veriplan._engine.plugins import PluginInfo, Plugins
from veriplan._files.config import CONFIG, load_settings
from veriplan._files.project import find_root
from veriplan._report.claims import write_findings
from veriplan._report.terminal import Page


def _arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--format", choices=("text", "json"), default="text")


def _state(info: PluginInfo) -> tuple[str, str]:
    if info.disabled:
        return "·", f"turned off in {CONFIG}"
    if info.error:
        return "✗", "failed"
    return "✓", ", ".join(hook.removeprefix("veriplan_") for hook in info.hooks)


def _run(args: Namespace) -> int:
    plugins: Plugins = args.plugins
    findings = []
    try:
        plugins = plugins.without(load_settings(find_root(Path.cwd()), {}).disable)
    except InputError as error:
        findings.append(input_finding(error))
    findings += [*plugins.findings(), *Checkers(plugins, Settings()).findings]
    checkers = [checker for _, checker in plugins.gather("veriplan_checker", Checker, [])]
    if args.format == "json":
        listed = [
            {
                "name": info.name,
                "distribution": info.origin,
                "hooks": info.hooks,
                "error": info.error,
                "disabled": info.disabled,
            }
            for info in plugins.infos
        ]
        engines = [{"name": each.name, "missing": each.missing} for each in checkers]
        remarks = [{"code": each.code, "message": each.message} for each in findings]
        data = {"plugins": listed, "checkers": engines, "findings": remarks}
        sys.stdout.write(json.dumps(data, indent=2) + "\n")
    else:
        page = Page(stdout_style(verbose=True))
        names = max(len(info.name) for info in plugins.infos)
        origins = max(len(info.origin) for info in plugins.infos)
        for info in plugins.infos:
            mark, state = _state(info)
            page.line(f"{mark} ", f"{info.name:{names}}  {info.origin:{origins}}  {state}")
        page.gap()
        for each in checkers:
            state = f"cannot run. {each.missing}" if each.missing else "ready"
            page.line(f"Checker {each.name}{' (default)' * each.default}: ", state)
        page.gap()
        write_findings(page, findings, most=None)
        sys.stdout.write(str(page))
    return 2 if any(finding.severity == "blocker" for finding in findings) else 0


PLUGINS = Command(
    name="plugins",
    help="list the plugins and where each is from, with any that failed or are turned off",
    run=_run,
    arguments=_arguments,
    example="veriplan plugins",
)
