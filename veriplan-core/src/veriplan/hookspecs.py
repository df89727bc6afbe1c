"""The hooks that a plugin may implement, in the order in which data flows through them.

    files → parse → check → ground → translate → model_check → report

An implementation names only the arguments that it needs. If it raises, the report names the
plugin in a blocker, and what it was asked to decide does not pass. docs/plugins.md has a whole
example of each hook.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

import pluggy

if TYPE_CHECKING:
    from pathlib import Path

    from veriplan._data.claim import Checker, Claim, Fixer, Grounding, Outcome, Trial
    from veriplan._data.extras import AgentFile, Attempt, Citation, Command, Extension
    from veriplan._data.finding import Finding, Rule
    from veriplan._data.plan import Plan, Requirement, Statement
    from veriplan._data.report import Link, Report, RequirementResult, StoredResults, Style, Tracer
    from veriplan._data.settings import Budget, Section, Settings
    from veriplan._data.source import Change
    from veriplan._engine.project import Project
    from veriplan.layout import Layout
    from veriplan.model import Model
    from veriplan.store import Cache

hookspec = pluggy.HookspecMarker("veriplan")
hookimpl = pluggy.HookimplMarker("veriplan")


@hookspec
def veriplan_layouts() -> Iterable[Layout] | Layout | None:
    """Say where a format keeps its plans, so that every command, pytest and editors find them.

    Only installed plugins are asked, once, and `disable` has no say: the settings are themselves
    found through a layout.
    """


@hookspec
def veriplan_settings() -> Iterable[Section] | None:
    """Declare all the settings that this plugin reads, so that any other key is refused.

    A plugin without this hook gets the section of its own name, unchecked. This is called on
    every check, so import nothing heavy.
    """


@hookspec
def veriplan_note_keys() -> Iterable[str] | None:
    """Name the keys of the notes that this plugin reads from `task.notes`, in lower case.

    Parentheses with a key that nobody declares are text. A slip for a declared one is reported.
    """


@hookspec(firstresult=True)
def veriplan_parse(change: Change, note_keys: frozenset[str]) -> Plan | None:
    """Turn a change's files into a plan. Return None to leave it to the next plugin.

    Raise `InputError` for input that cannot be read.
    """


@hookspec
def veriplan_check(
    plan: Plan,
    model: Model,
    settings: Settings,
    claims: Callable[[Statement], Sequence[Claim]],
    trial: Trial,
    neighbours: Callable[[str], Sequence[Change]],
) -> Iterable[Finding] | None:
    """Yield findings about a plan. Set `requirement` on each that is about one requirement.

    `claims(statement)` gives a statement's final claims, whichever plugin translated it.
    `trial` makes edits from `veriplan_plans.fix.edits` on a copy, to check a fix. Call it from a
    function given as `Finding(fix=)`, so that it runs only if the fix is shown.
    `neighbours(capability)` reads the standing specs and the other active changes, each cut down
    to that capability's spec. It gives nothing unless the plan is an active change of a project.
    """


@hookspec
def veriplan_checklist(plan: Plan, settings: Settings) -> Iterable[Rule] | None:
    """Yield the rules with a `check` number that apply to this plan, for "7/7 passed"."""


@hookspec(firstresult=True)
def veriplan_add_sentence(sentence: str, change: Change | None) -> Change | None:
    """Add a last requirement that says this sentence to a copy of a change, for `explain`.

    With no change, make up one that has the tasks which the sentence names.
    """


@hookspec
def veriplan_rules() -> Iterable[Rule] | None:
    """Describe the codes of this plugin's findings, for `veriplan explain` and for reports.

    This is called only when a description is needed. Of two for one code, the first stands.
    """


@hookspec(firstresult=True)
def veriplan_ground(
    plan: Plan,
    statement: Statement,
    requirement: Requirement | None,
    neighbours: Callable[[str], Sequence[Change]],
) -> Grounding | None:
    """Say which tasks a statement names. Return None to leave it to the next plugin."""


@hookspec(firstresult=True)
def veriplan_translate(
    model: Model, statement: Statement, grounding: Grounding
) -> Sequence[Claim] | None:
    """Turn a grounded statement into one or more claims. Return None to decline."""


@hookspec
def veriplan_checker() -> Checker | None:
    """Name this plugin's model checker, so that `--checker` and `--compare` can use it."""


@hookspec
def veriplan_prepare(model: Model, claims: Sequence[Claim], budget: Budget) -> None:
    """Hear of the claims that this plugin's checker is about to be asked, one by one.

    A checker that is slow to start can decide them together here, and remember the answers. It
    may also be asked about claims that it has not heard of, and about edited copies of the plan.
    """


@hookspec(firstresult=True)
def veriplan_model_check(
    model: Model, claim: Claim, checker: str, budget: Budget
) -> Outcome | None:
    """Decide one claim over every run of the model.

    A plugin that names a checker is asked when `checker` is that one. A plugin that names none is
    asked about every claim, first; `--checker` can still choose it by the plugin's own name.

    Return None to decline; a claim that every plugin declines is unchecked. Past the `budget`,
    return an `unchecked` outcome with the reason and `doubt="over-budget"`. The core replays a
    counterexample before it reports one, but takes `holds` on trust: run
    `veriplan.testing.conformance`.
    """


@hookspec(firstresult=True)
def veriplan_fixer(
    model: Model, claims: Callable[[], Sequence[Claim]], holds: Callable[[Model, Claim], bool]
) -> Fixer | None:
    """Give what explains and fixes a plan's violations. It cannot change a verdict.

    This is called once for a plan, at its first violation or trial. `claims()` lists all of its
    claims, and `holds` decides one, on `model` or on the model of an edited copy.
    """


@hookspec
def veriplan_review(
    model: Model, results: Sequence[RequirementResult], settings: Settings, cache: Cache
) -> Iterable[Finding] | None:
    """Yield findings about a change's verdicts taken together, once all of them are in."""


@hookspec
def veriplan_evidence(change: Change) -> Iterable[Link] | None:
    """Yield results that speak for requirements, in every command and in pytest.

    A link counts for every version of its requirement, so this is asked once of each active
    change and of the standing specs, whichever is being checked. A check that the hook itself
    runs has no evidence from plugins.
    """


@hookspec
def veriplan_change_evidence(change: Change) -> Iterable[Link] | None:
    """Yield results that count in this change alone. It is asked only when it is checked."""


@hookspec(firstresult=True)
def veriplan_tracer(project: Project) -> Tracer | None:
    """Give what reads test results and ties them to requirements. Asked when first needed."""


@hookspec
def veriplan_languages() -> Iterable[object] | None:
    """Yield a `veriplan_trace.suite.Language` for each language whose tests this plugin finds."""


@hookspec
def veriplan_citations(project: Project, file: str, text: str) -> Iterable[Citation] | None:
    """Yield the requirements that a test file cites. It is asked of each, so decline quickly.

    One in a comment or a name of a test or its group is a link. Any other is a suggestion.
    """


@hookspec
def veriplan_save_results(report: Report) -> None:
    """Keep what `veriplan check` found, before any baseline is set aside."""


@hookspec(firstresult=True)
def veriplan_stored_results(change: Change) -> StoredResults | None:
    """Give the verdicts that were last saved for a change, for `veriplan.stored_results`."""


@hookspec
def veriplan_history(change: Change) -> Iterable[Attempt] | None:
    """Yield the recorded tries of a change's tasks, for plugins that learn from them."""


@hookspec
def veriplan_formats() -> Iterable[str] | None:
    """Name the values of `--format` that this plugin renders."""


@hookspec(firstresult=True)
def veriplan_report(report: Report, format: str, style: Style) -> str | None:  # noqa: A002
    """Render the results, or return None if the format is not yours."""


@hookspec
def veriplan_commands() -> Iterable[Command] | None:
    """Yield subcommands of `veriplan`. This is called on every start, so import nothing heavy."""


@hookspec
def veriplan_extensions() -> Iterable[Extension] | None:
    """Add flags to other plugins' commands, and run around them. The first is the outermost.

    This is called on every start, so import nothing heavy.
    """


@hookspec
def veriplan_agent_files() -> Iterable[AgentFile] | None:
    """Yield the files that `veriplan init --agent` puts in a project. Write nothing yourself."""


@hookspec
def veriplan_plan_files(change: Change) -> Iterable[Path] | None:
    """Yield the absolute paths of files that this plugin keeps for a change, such as a seal.

    No command puts its output over one. They need not exist.
    """


@hookspec
def veriplan_before_edit(root: Path, contents: Mapping[str, bytes]) -> Iterable[str] | None:
    """Yield a warning for each thing that an edit would break, such as a seal.

    `contents` has the new bytes of each file, by its path from `root`; the disk still has the old.
    A warning is one line of cause, then lines of advice. It is shown before anything is written.
    Raise `InputError` to stop the edit.
    """
