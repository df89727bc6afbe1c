"""`veriplan link --suggest`, and the review that bare `veriplan link` starts on a terminal."""

from __future__ import annotations

import sys
from argparse import Namespace

from veriplan import InputError, Style
from veriplan.cli import stdout_style, terminal_width, write_output
from veriplan.wording import counted, listing
from veriplan_trace.links import project_links
from veriplan_trace.links._editing import Editor
from veriplan_trace.scope import chosen_format, chosen_scope
from veriplan_trace.suggest._report import BATCH, as_json, as_markdown, as_text
from veriplan_trace.suggest._suggestions import Suggester


def suggest(args: Namespace) -> int:
    scope = chosen_scope(args)
    editor = Editor(project_links(scope.project))
    suggester, suite = Suggester(editor, args.top), editor.links.suite
    open_ones = suggester.unlinked(scope.requirements())
    form = chosen_format(args)
    if open_ones and not suite.tests():
        languages = listing(sorted({each.name for each in suite.languages.values()}))
        raise InputError(
            f"no test was found in {suite.root}", f"veriplan reads tests in {languages}."
        )
    if form == "markdown":
        waiting = [each for each in open_ones if not suggester.was_reviewed(each)]
        batch = waiting[BATCH * (args.batch - 1) :][:BATCH]
        text = as_markdown([(each, suggester.rank(each)) for each in batch], len(waiting))
    elif form == "json":
        text = as_json([(each, suggester.rank(each)) for each in open_ones])
    elif not open_ones:
        text = "Every requirement that needs a test has a link.\n"
    elif args.suggest or args.format or args.output or not _on_terminal():
        style = Style(verbose=True) if args.output else stdout_style(verbose=True)
        text = as_text([(each, suggester.rank(each)) for each in open_ones], style)
    else:
        from veriplan_trace.suggest._review import Review, run_review  # noqa: PLC0415

        run_review(review := Review(suggester, open_ones))
        linked, rejected = (counted(review.count(it), "test") for it in ("tests", "rejected"))
        text = f"Linked {linked} and rejected {rejected}, in {editor.links.path}.\n"
        if review.count("tests"):
            text += (
                "Next: run pytest --veriplan, or your tests and then veriplan check --junit FILE\n"
            )
    write_output(text, args.output)
    return 0


def _on_terminal() -> bool:
    return bool(sys.stdin and sys.stdin.isatty() and terminal_width(sys.stdout))
