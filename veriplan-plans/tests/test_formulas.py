"""Formula blocks: how they are read, and how a mistake in one is shown."""

import pytest

from support import codes, verdicts, verifier
from veriplan.logic import show

TASKS = (
    "## 1. Go\n- [ ] 1.1 Save\n- [ ] 1.2 Change (needs: 1.1)\n- [ ] 1.3 Undo (on-failure: 1.2)\n"
)
A, B, C = "done(t1_1)", "done(t1_2)", "done(t1_3)"


def block(text, logic="ltl", lead="The plan SHALL satisfy this:"):
    return f"{lead}\n\n```{logic}\n{text}\n```"


def results(rule):
    return verifier(TASKS, rule).report().requirements[0].claims


@pytest.mark.parametrize(
    ("written", "read"),
    [
        (f"!{A} && {B} || {C}", f"(!{A} && {B}) || {C}"),
        (f"{A} -> {B} -> {C}", f"{A} -> ({B} -> {C})"),
        (f"{A} || {B} -> {C} <-> {A}", f"(({A} || {B}) -> {C}) <-> {A}"),
        (f"{A} && {B} U {C}", f"{A} && ({B} U {C})"),
        (f"G F {A} R X {B}", f"[]<>{A} R X {B}"),
        ("running(T1.1) || success(1.2) # why", "active(t1_1) || succeeded(t1_2)"),
        ("failure(phase 1) && true", "failed(phase 1)"),
    ],
)
def test_precedence_and_synonyms(written, read):
    (result,) = results(block(written))
    assert show(result.claim.formula) == read
    assert results(block(read))[0].claim.formula == result.claim.formula


@pytest.mark.parametrize(
    ("logic", "text", "verdict"),
    [
        ("invariant", "active(T1.2) -> succeeded(T1.1)", "holds"),
        ("invariant", "!failed(T1.2)", "violated"),
        ("ltl", "X active(T1.1)", "holds"),
        ("ltl", "X X active(T1.1)", "violated"),
        ("ctl", "AG(failed(T1.2) -> AF done(T1.3))", "holds"),
        ("ctl", "AG EF done(T1.3)", "violated"),
    ],
)
def test_each_logic_is_decided(logic, text, verdict):
    (result,) = results(block(text, logic))
    assert result.verdict == verdict
    assert bool(result.trace) == (verdict == "violated")


@pytest.mark.parametrize(
    ("logic", "text", "column", "says"),
    [
        ("ltl", "[](done(T1.1) & done(T1.2))", 15, "Write `&&`"),
        ("ltl", "[](done(T1.1)", 14, "end of the line"),
        ("ltl", "<>don(T1.1)", 3, "Did you mean `done`?"),
        ("ltl", "AG done(T1.1)", 1, "An ltl block has"),
        ("ctl", "AG(done(T1.1) U done(T1.2))", 15, "A ctl block has"),
        ("invariant", "<>done(T1.1)", 1, "about one state"),
        ("ltl", "done(backup)", 6, "a task or a phase"),
        ("ltl", "!" * 5000 + A, 102, "limit of 100 levels"),
        ("ltl", "(" * 5000 + A + ")" * 5000, 102, "limit of 100 levels"),
        ("ltl", f"{A} -> " * 5000 + A, 1415, "limit of 100 levels"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_syntax_error_points_at_its_column(logic, text, column, says):
    report = verifier(TASKS, block(text, logic)).report()
    finding = report.findings[0]
    assert verdicts(report) == ["unchecked"]
    assert (finding.code, finding.location.line) == ("unreadable-sentence", 8)
    assert finding.location.column == column
    assert says in f"{finding.message} {finding.fix}"


@pytest.mark.parametrize("layer", ["!({})", "<>({} && done(T1.1))", "(pending(T1.3) U {})"])
def test_the_deepest_formula_allowed_is_decided(layer):
    text = A
    for _ in range(50):
        text = layer.format(text)
    assert results(block(text))[0].verdict in ("holds", "violated")


def test_the_text_report_has_a_caret(project, cli):
    project(TASKS, block("[](done(T1.1) & done(T1.2))"))
    assert "  [](done(T1.1) & done(T1.2))\n" + " " * 16 + "^\n" in cli("check", "--lax").out


@pytest.mark.parametrize(
    ("lead", "categories"),
    [
        ("The plan SHALL satisfy this:", ["formula", "formula"]),
        ("T1.1 or T1.2 SHALL run BEFORE T1.3, as follows.", ["formula", "formula"]),
        ("T1.1 SHALL complete BEFORE T1.2:", ["sequential", "formula", "formula"]),
        ("It SHALL be fast. It SHALL do this.", ["behavioural", "formula", "formula"]),
    ],
)
def test_a_block_stands_for_its_introduction(lead, categories):
    found = results(block(f"<>{A}\n\n<>{B}", lead=lead))
    assert [each.claim.category for each in found] == categories


@pytest.mark.parametrize("text", ["", "<>done(T9.9)"])
def test_an_empty_block_or_a_missing_task_is_no_pass(text):
    assert results(block(text))[0].verdict == "unchecked"


def test_the_textbook_response_gets_a_hint_that_works():
    report = verifier(TASKS, block("[](failed(T1.2) -> <>active(T1.3))")).report()
    (hint,) = (each for each in report.findings if each.code == "lasting-trigger")
    assert verdicts(report) == ["violated"]
    assert results(block(hint.fix.split("`")[1]))[0].verdict == "holds"


@pytest.mark.parametrize(("premise", "vacuous"), [("active(T1.2)", False), ("skipped(T1.1)", True)])
def test_a_premise_that_never_happens_gets_a_warning(premise, vacuous):
    report = verifier(TASKS, block(f"{premise} -> {A}", "invariant")).report()
    assert ("vacuous-claim" in codes(report)) == vacuous


def test_a_formula_past_the_budget_leaves_the_others_their_verdicts():
    tasks = "## 1. Go [concurrent]\n" + "".join(f"- [ ] 1.{at} Work\n" for at in range(1, 31))
    rules = block("AG EF done(phase 1)", "ctl"), "T1.1 SHALL ALWAYS run."
    report = verifier(tasks, *rules, max_states=500, checker="bfs").report()
    assert (verdicts(report), report.exit_code) == (["unchecked", "holds"], 2)
