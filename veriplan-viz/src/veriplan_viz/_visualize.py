"""`veriplan visualize`."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path

from veriplan import InputError, Report, Verifier, render
from veriplan.cli import chosen_targets, chosen_verifiers, name_one, write_output
from veriplan.wording import project_names
from veriplan_viz._diagram.dot import to_dot
from veriplan_viz._diagram.draw import draw
from veriplan_viz._diagram.focus import find_task
from veriplan_viz._diagram.markdown import fenced, to_markdown
from veriplan_viz._diagram.mermaid import to_mermaid
from veriplan_viz._diagram.subject import Subject

_SUFFIXES = {".dot": "dot", ".gv": "dot", ".html": "html", ".htm": "html"}


def run(args: Namespace) -> int:
    output: Path | None = None if str(args.output) == "-" else args.output
    suffix = output.suffix.lower() if output else ""
    chosen = args.format or _SUFFIXES.get(suffix, "mermaid")
    verifiers = list(chosen_verifiers(args))
    projects = project_names(each.plan.change.root for each in verifiers)
    _refuse_unusable(verifiers, projects)
    if args.focus is not None and chosen == "html":
        raise InputError(
            "the HTML page shows the whole plan", "Drop --focus, or use another format."
        )
    if args.focus is not None and verifiers[1:]:
        raise InputError("--focus needs one change", name_one(chosen_targets(args)))
    if chosen == "html":
        report = Report(tuple(verifier.report() for verifier in verifiers))
        write_output(render(report, "html", plugins=args.plugins), output)
        return 0
    several = len(verifiers) > 1
    subjects = [
        Subject(each, f"c{at}_" if several else "", projects.get(each.plan.change.root))
        for at, each in enumerate(verifiers, 1)
    ]
    focus = None if args.focus is None else find_task(subjects[0], args.focus)
    if chosen == "markdown":
        folder = output.absolute().parent if output else _home(subjects)
        text = "\n".join(to_markdown(subject, folder, focus) for subject in subjects)
    elif chosen == "dot":
        text = to_dot(draw(subjects, focus))
    else:
        text = (fenced if suffix in (".md", ".markdown") else to_mermaid)(draw(subjects, focus))
    write_output(text, output)
    return 0


def _refuse_unusable(verifiers: Sequence[Verifier], projects: dict[Path | None, str]) -> None:
    if not verifiers:
        raise InputError("there is no active change to draw", "Give a change's folder.")
    for change in (verifier.plan.change for verifier in verifiers):
        if change.errors:
            error, project = change.errors[0], projects.get(change.root)
            message = f"{error.message} (project {project})" if project else error.message
            raise InputError(message, error.fix, error.location)


def _home(subjects: Sequence[Subject]) -> Path:
    """Choose where links start from when the page has no file: beside a lone change's tasks."""
    change = subjects[0].plan.change
    home = change.root / change.folder if change.root and not subjects[1:] else Path.cwd()
    return home if home.is_dir() else home.parent
