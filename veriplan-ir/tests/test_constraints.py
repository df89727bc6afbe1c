"""Constraint blocks: how they are read, what Z3 makes of them, and the inputs drawn from them."""

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from support import codes, verdicts, verifier
from veriplan_ir._constraints.properties import Properties
from veriplan_ir._constraints.smt import constraint_part

TASKS = "## 1. Build\n- [ ] 1.1 API\n- [ ] 1.2 Worker\n"


def rule(lines, lead="The client SHALL keep its limits."):
    return f"{lead}\n\n```constraint\n{lines}\n```"


def solved(lines):
    """Give example values, or None for a contradiction."""
    z3 = pytest.importorskip("z3")
    part = constraint_part(verifier(TASKS, rule(lines)).plan)
    assert not part.findings
    solver = z3.Solver()
    solver.from_string(
        "".join([*part.declarations, *(f"(assert {a.term})" for a in part.assertions)])
    )
    if solver.check() == z3.unsat:
        return None
    model = solver.model()
    return {
        part.variables[each.name()]: part.shown(each.name(), model[each].sexpr())
        for each in model
        if each.name() in part.variables
    }


@pytest.mark.parametrize(
    ("lines", "values"),
    [
        ("x == 1 + 2 * 3 - 4 - 1", {"x": "2"}),
        ("x == 12 / 2 / 3 * 2  # four", {"x": "4"}),
        ("3 * x == -1\ny == 0.1 + 0.2", {"x": "-1/3", "y": "0.3"}),
        ("0 < n < 8\nn % 5 == 0\nhalf == n / 2", {"n": "5", "half": "2.5"}),
        ("n: int\n2 < n < 3", None),
        ("2 < n < 3\n2 * n == 5", {"n": "2.5"}),
        ("x == 1\n!x == 1", None),
        ("a <-> true || false && false", {"a": "true"}),
        ("a == (false -> false -> false)", {"a": "true"}),
        ("n == 0\n1 / n == 5", None),
        ("n == 0\nn > 0 -> 1 / n == 5", {"n": "0"}),
        ('t == "a"\nt == "b"', None),
        ('（超时 ＋ １） ＝＝ ３０ ＆＆ t == "（高）"', {"超时": "29", "t": '"（高）"'}),
        ("n == 3 // 0 == no retry", {"n": "3"}),
        ("n == 3 // 1) first, 2) second", {"n": "3"}),
        ("n: int // 32\nn == 3 // seconds", {"n": "3"}),
        ("on // 1", {"on": "true"}),
        ("// 1\nx == 30 // 30 seconds", {"x": "30"}),
        ('größe == and\nand == "|) \\" #"', {"größe": '"|) \\" #"', "and": '"|) \\" #"'}),
    ],
)
def test_meaning(lines, values):
    assert solved(lines) == values


@pytest.mark.parametrize(
    ("line", "code", "column"),
    [
        ("x = 3", "bad-constraint", 3),
        ("x <= 30s", "bad-constraint", 8),
        ("(x < 3", "bad-constraint", 7),
        ('x == "free', "bad-constraint", 6),
        ("x / 0 > 1", "bad-constraint", 5),
        ("x:", "bad-constraint", 3),
        ("x <= y // 2", "bad-constraint", 8),
        ("x <= y // 2 + 1 // half", "bad-constraint", 8),
        ("(y // 2) > x", "bad-constraint", 4),
        ("x < 1e100", "bad-constraint", 5),
        ("f(x)", "bad-constraint", 2),
        ("x < " + "9" * 5000, "bad-constraint", 5),
        ("(" * 5000, "bad-constraint", 102),
        ("x" + " / 2" * 5000, "bad-constraint", 1),
        ("x + 1", "constraint-type", 1),
        ('x > 1 && x == y && y == "a"', "constraint-type", 20),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_line_is_a_blocker_with_its_column(check, line, code, column):
    (finding,) = (each for each in check(TASKS, rule(line)).findings if each.severity == "blocker")
    assert (finding.code, finding.location.column) == (code, column)


def test_deep_and_long_lines_are_read():
    assert solved("(" * 100 + "x == 1" + ")" * 100) == {"x": "1"}
    assert solved("x == 0" + " + 1" * 2000) == {"x": "2000"}


def test_types_clash_across_requirements(check):
    assert codes(check(TASKS, rule("x > 1"), rule("x")), "blocker") == ["constraint-type"]


@pytest.mark.parametrize(
    "lead", ["The client SHALL stop.", "Limits:", "T1.1 SHALL complete BEFORE T1.2."]
)
def test_a_block_needs_a_test(check, lead):
    report = check(TASKS, rule("x <= 3", lead), "T1.1 SHALL complete BEFORE T1.2.")
    assert verdicts(report) == ["needs-test", "holds"]


def test_should_is_left_out_and_said_to_be():
    part = constraint_part(verifier(TASKS, rule("x > 1", "It SHOULD be large.")).plan)
    assert (part.assertions, codes(part)) == ([], ["constraint-left-out"])


@pytest.mark.parametrize(
    ("lines", "meets"),
    [
        ("t <= 30\nr >= 0\nr * 10 <= t", lambda t, r: 0 <= r * 10 <= t <= 30),
        ('t == "free" -> r == 7731', lambda t, r: t != "free" or r == 7731),
        ("a + b == 90001\na - c == 17\nc > 0", lambda a, b, c: a + b == 90001 and a - 17 == c > 0),
        ("a == w * h\n5 < w < 99\nh > 3", lambda a, w, h: a == w * h and w > 5 and h > 3),
        ("x: int\ny: int\n3 * x == 2 * y", lambda x, y: 3 * x == 2 * y and type(x + y) is int),
        ("0 < r < 1\nn > 2", lambda r, n: 0 < r < 1 and n > 2),
        ("p == 8443 || p == 9090\nq > 0", lambda p, q: p in (8443, 9090) and q > 0),
        ('st == class\nok\nclass != "\\""', lambda st_, class_, ok: st_ == class_ != '"' and ok),
        ("10 / n > 1", lambda n: 0 < n < 10),
    ],
)
def test_hypothesis_finds_inputs_that_meet_the_block(lines, meets):
    plan = verifier(TASKS, rule(lines)).plan
    inputs = Properties(plan).inputs(plan.requirements[0].blocks[0])
    drawn = []

    @settings(max_examples=10, suppress_health_check=[])
    @given(**{name: eval(text, {"st": st}) for name, text in inputs.arguments.items()})
    def draw(**values):
        assume(all(eval(text, {}, values) for text in inputs.assumptions))
        drawn.append(values)

    draw()
    assert len(drawn) >= 5
    assert all(meets(**values) for values in drawn)


RENAME = "## RENAMED Requirements\n- FROM: `### Requirement: Old`\n- TO: `### Requirement: New`\n"


@pytest.mark.parametrize(
    ("delta", "rival"),
    [
        ("", "Old"),
        (RENAME, "New"),
        (f"{RENAME}## MODIFIED Requirements\n### Requirement: New\n{rule('t <= 90')}", None),
        (f"## MODIFIED Requirements\n### Requirement: Old\n{rule('t <= 90')}", None),
        ("## REMOVED Requirements\n### Requirement: Old\n", None),
    ],
)
def test_consistency_counts_the_standing_specs_that_stay(project, cli, delta, rival):
    pytest.importorskip("z3")
    spec = f"## ADDED Requirements\n### Requirement: Slow\n{rule('t >= 60')}\n{delta}"
    root = project(TASKS, spec=spec)
    (folder,) = (root / "openspec/changes/demo/specs").iterdir()
    standing = root / "openspec/specs" / folder.name / "spec.md"
    standing.parent.mkdir(parents=True)
    standing.write_text(f"### Requirement: Old\n{rule('t <= 30')}\n")
    ran = cli("consistency", "--format", "json")
    conflicts = [sorted(name.split("::")[1] for name in each) for each in ran.json["conflicts"]]
    assert (ran.code, conflicts) == ((1, [[rival, "Slow"]]) if rival else (0, []))


def test_consistency_refuses_a_bad_block(project, cli):
    pytest.importorskip("z3")
    project(TASKS, rule("t = 3"))
    assert cli("consistency").code == 2


@pytest.mark.parametrize(
    ("lines", "value"),
    [
        pytest.param("x * x == 2\nx > 0", "about 1.414213", marks=pytest.mark.slow),
        ("x == 1" + " * 1e99" * 50, "1" + "0" * 4950),
    ],
    ids=["irrational", "huge"],
)
def test_an_example_value_is_a_plain_number(project, cli, lines, value):
    pytest.importorskip("z3")
    project(TASKS, rule(lines))
    assert cli("consistency", "--format", "json").json["values"]["x"].removesuffix(".0") == value


@pytest.mark.parametrize(("tag", "warned"), [("constraints", True), ("console", False)])
def test_a_misspelt_tag_is_not_passed_over(check, tag, warned):
    report = check(TASKS, rule("x < 3").replace("constraint", tag))
    assert ("misspelt-constraint" in codes(report)) is warned


@pytest.mark.slow
def test_a_polynomial_on_which_z3_ignores_its_timeout_is_undecided(project, cli):
    pytest.importorskip("z3")
    root = project(TASKS, rule("x == " + "1 + x * (" * 49 + "a" + ")" * 49))
    (root / "openspec/veriplan.yaml").write_text("timeout: 0.5")
    ran = cli("consistency", "--format", "json")
    # A later Z3 may solve it. The point is that an answer comes, and is no false contradiction.
    assert (ran.code, ran.json["consistent"]) in ((2, None), (0, True))
    assert bool(ran.json["unknown"]) != bool(ran.json["values"])


@pytest.mark.slow
def test_products_can_contradict(project, cli):
    pytest.importorskip("z3")
    project(TASKS, rule("w * h < 0"), rule("w > 0 && h > 0"), rule("d > 0"))
    ran = cli("consistency", "--format", "json")
    assert (ran.code, ran.json["conflicts"]) == (1, [["core::Rule 1", "core::Rule 2"]])
