"""Text that is meant for veriplan is read or refused, and nothing that rests on it passes."""

import os
import random
import re
import string

import pytest

import veriplan
from support import codes, spec_of, verdicts, verifier
from veriplan.cli import add_target_options, chosen_verifiers
from veriplan_plans.fix.mentions import rename

TWO = "## 1. Work\n- [ ] 1.1 Migrate\n- [ ] 1.2 Notify"
FREE = "## 1. Work [concurrent]\n- [ ] 1.1 Pack\n- [ ] 1.2 Ship"
TRUE, FALSE = "T1.1 SHALL complete BEFORE T1.2.", "T1.2 SHALL complete BEFORE T1.1."
RUNS, TOGETHER = "T1.2 SHALL ALWAYS run.", "T1.1 SHALL run CONCURRENTLY WITH T1.2."
TABLE = "| Task | Owner | Depends on |\n|--|--|--|\n| 1.1 | Al | - |\n| 1.2 Ship | Bo | 1.1 |"
ADDED = "## ADDED Requirements\n### Requirement: A\n"


def unread(tasks):
    return [each.code for each in verifier(tasks).plan.unread]


@pytest.mark.parametrize(
    ("written", "notes", "text"),
    [
        ("(needs: 1.1; owner: sre)", ["(needs: 1.1)"], "Notify (owner: sre)"),
        ("(owner: sre, needs: 1.1)", ["(needs: 1.1)"], "Notify (owner: sre)"),
        ("(reads: db, requires: v>=2)", ["(reads: db)", "(requires: v>=2)"], "Notify"),
        ("(takes: 2h,needs: 1.1)", ["(takes: 2h)", "(needs: 1.1)"], "Notify"),
        ("(reads: s3://a, db:users)", ["(reads: s3://a, db:users)"], "Notify"),
        ("\n  - (needs: 1.1; owner: sre)", ["(needs: 1.1)"], "Notify"),
        ("(owner: sre)", [], "Notify (owner: sre)"),
    ],
)
def test_notes_that_are_certain_are_read(written, notes, text):
    plan = verifier(f"{TWO} {written}").plan
    assert (list(map(str, plan.tasks[1].notes)), plan.tasks[1].text) == (notes, text)
    assert not plan.unread


@pytest.mark.parametrize("names", ["a, b", "a and b", "`a` `b`", "`a`, and `b`", "a & b"])
def test_names_may_be_listed_in_any_usual_way(names):
    assert verifier(f"{TWO} (reads: {names})").plan.tasks[1].notes[0].items == ["a", "b"]


@pytest.mark.parametrize(
    ("tasks", "ids"),
    [
        ("### Task 1.1: A\n- [ ] One\n- [ ] Two\n### Task 1.2: B\n- [ ] Three", ["1.1", "1.2"]),
        ("## 阶段1\n### 任务 1.1: 打包\n### 任务1.2: 发货", ["1.1", "1.2"]),
        ("1. [ ] Pack\n2. [ ] Ship", ["1", "2"]),
        ("## A\n1. [ ] Pack\n## B\n1. [ ] Ship", []),
        ("- [ ] **Task 1** Pack\n- [ ] **Task 2**: Ship", ["1", "2"]),
        ("**Task 1: Pack**\n- [ ] Box\n\n**Task 2: Ship**\n- [ ] Call", ["1", "2"]),
        ("- [ ] 1.1（准备）打包\n- [ ] 1.2（needs: 1.1）发货", ["1.1", "1.2"]),
        ("### 1.1 Set up\n- [ ] 1.1.1 One", ["1.1.1"]),
    ],
)
def test_ids_as_people_write_them(tasks, ids):
    assert [task.id for task in verifier(tasks).plan.tasks if task.id] == ids


def test_a_heading_over_boxes_owns_the_bullets_above_them():
    tasks = "### Task 1.1: A\n- verify: `make`\n- [ ] One\n- verify: `make one`"
    assert [each.text for each in verifier(tasks).plan.tasks[0].bullets] == ["verify: `make`"]


def test_a_task_under_the_wrong_heading_is_warned_of_and_runs_where_it_stands():
    report = verifier("## 1. A\n- [ ] 1.1 One\n## 2. B\n- [ ] 1.2 Two", TRUE).report()
    assert ("misplaced-task" in codes(report, "warning"), report.valid) == (True, True)


@pytest.mark.parametrize(
    "text",
    [
        " (uses Redis)",
        " (needs: a review)",
        " (user: admin)",
        " (requires Python 3.11)",
        " (see 1.1)",
        " (before: 70%, after: 87.9%)",
        " (after: 2.5 ms)",
        " (heads: 4)",
        " `(neds: 1.1)`",
        " in parallel with the docs, after lunch",
        ", then upgrade from 2.0 to 2.1",
        ", which depends on 1.1",
        " [P1] [US2] a `string[]`",
        "\n\n1.2 does not depend on 1.1.",
        "\n\n```\n1.1 depends on 1.2\n```",
    ],
)
def test_what_is_only_text_changes_nothing(text):
    assert unread(TWO + text) == []


@pytest.mark.parametrize(
    ("tasks", "words", "advice"),
    [
        (FREE, "\n\n### Dependencies\n- 1.2 depends on 1.1", "add (after: 1.1) to T1.2"),
        (FREE, " once task 1.1 is done", "add (after: 1.1) to T1.2"),
        (FREE, "\n  - **Blocked by:** `T1.1`", "(after: "),
        (FREE, "\n  - **Depends on:**\n    - 1.1 (the pack)", "add (after: 1.1) to T1.2"),
        (FREE, "\n\n1.2 depends on:\n- 1.1", "add (after: 1.1) to T1.2"),
        (FREE, "\n## Dependencies\n- 1.2: 1.1", "add (after: 1.1) to T1.2"),
        (FREE, f"\n\n{TABLE}", "add (after: 1.1) to T1.2"),
        (FREE, "\n\nT1.1 blocks T1.2.", "add (after: 1.1) to T1.2"),
        (FREE, "\n\nOrder: 1.1 → 1.2", "add (after: 1.1) to T1.2"),
        (FREE, "\n\n1.2 cannot start before 1.1.", "add (after: 1.1) to T1.2"),
        (TWO, " if 1.1 fails", "add (on-failure: 1.1) to T1.2"),
        (TWO, " only if task 1.1 succeeds", "add (needs: 1.1) to T1.2"),
        (TWO, "\n\n1.1 depends on 1.2.", "add (after: 1.2) to T1.1"),
        (TWO, "\n\nTasks 1.1 and 1.2 can run in parallel.", "[P]"),
        (TWO, " (in parallel with 1.1)", "[P]"),
        (TWO, "\n\nThese tasks can run in parallel.", "[concurrent]"),
        (FREE, "\n\n1.1 and 1.2 must not run in parallel.", "(after: "),
    ],
)
def test_order_in_words_that_the_model_lacks(tasks, words, advice):
    report = verifier(tasks + words, RUNS).report()
    [finding] = report.plan.unread
    assert advice in finding.fix
    assert (verdicts(report), report.exit_code) == (["unchecked"], 2)


@pytest.mark.parametrize(
    "tasks",
    [
        f"{TWO}\n\n1.2 depends on 1.1, and 1.1 comes before 1.2.",
        f"{FREE}\n\nTasks 1.1 and 1.2 can run in parallel.",
        f"{TWO}\n\n{TABLE}",
        f"{TWO}\n  - Depends on:\n    - 1.1",
        f"{FREE}\n  - It is like the following:\n    - 1.1",
        f"{FREE}\n  - See also:\n    - 1.1",
        f"{FREE}\n## Like tasks\n- 1.2: 1.1",
        f"{FREE} (on-failure: 1.1) if 1.1 fails",
        f"{TWO}\n## 2. Next\n- [ ] 2.1 Tell\n\nPhase 2 depends on Phase 1.",
    ],
)
def test_order_in_words_that_the_model_has(tasks):
    assert unread(tasks) == []


@pytest.mark.parametrize(
    ("words", "verdict"),
    [
        ("[P]", "unchecked"),
        ("[unordered]", "unchecked"),
        ("- concurrent", "unchecked"),
        ("[P1]", "holds"),
        ("- concurrent uploads", "holds"),
    ],
)
def test_other_ways_to_mark_a_heading_concurrent_are_unread(words, verdict):
    report = verifier(TWO.replace("Work", f"Work {words}"), TRUE).report()
    assert verdicts(report) == [verdict]


def test_a_rename_does_not_lose_an_order_in_words():
    assert rename(verifier(f"{FREE} once T1.1 is done").plan, "1.1", "1.7")
    with pytest.raises(veriplan.InputError, match="would not be renamed"):
        rename(verifier(f"{FREE} once 1.1 is done").plan, "1.1", "1.7")


def test_only_the_claims_that_can_see_unread_text_are_withheld():
    tasks = f"{TWO}\n- [ ] 1.3 Tell (neds: 1.1)\n- [ ] 1.4 End"
    report = verifier(tasks, TRUE, "T1.3 SHALL ALWAYS run.", "T1.4 SHALL ALWAYS run.").report()
    assert verdicts(report) == ["holds", "unchecked", "unchecked"]
    assert "(needs: 1.1)" in veriplan.explain(report.requirements[1])
    plain = verifier(tasks, "The app SHALL start.").report()
    assert (plain.exit_code, "misspelt-note" in codes(plain, "warning")) == (0, True)


def test_neither_a_setting_nor_a_baseline_lets_a_claim_pass(project, cli):
    root = project(f"{TWO} (neds: 1.1)", RUNS)
    assert cli("check", "--lax", "--write-baseline", "known.json").code == 2
    ran = cli("check", "--lax", "--baseline", "known.json", "--format", "json")
    assert "misspelt-note" not in [each["code"] for each in ran.json["findings"]]
    assert (ran.code, ran.json["requirements"][0]["verdict"]) == (2, "unchecked")
    (root / "openspec/veriplan.yaml").write_text("severity: {misspelt-note: off, stray-shall: off}")
    assert cli("check", "--lax").code == cli("simulate").code == 2
    project(TWO, spec=f"{FALSE}\n{spec_of(TRUE)}")
    assert cli("check", "--lax").code == 2


@pytest.mark.parametrize(
    ("steps", "verdict"),
    [
        (f"- **THEN** {TRUE}", "holds"),
        (f"- **THEN** {FALSE}", "violated"),
        (f"- **WHEN** it is risky\n- **THEN** {TRUE}", "holds"),
        (f"- **WHEN** it is risky\n- **THEN** {FALSE}", "unchecked"),
        (f"WHEN it is risky\nTHEN it works\nAND {FALSE}", "unchecked"),
        ("- **WHEN** it is risky\n- **THEN** T1.2 completes before T1.1", "unchecked"),
        ("- **WHEN** T1.1 fails\n- **THEN** T1.2 SHALL run", "holds"),
        ("- **WHEN** T1.1 fails\n- **THEN** T1.2 SHALL NOT run", "violated"),
        ("- **GIVEN** a risk\n- **WHEN** T1.1 fails\n- **THEN** T1.2 SHALL NOT run", "unchecked"),
        ("- **WHEN** T1.2 starts\n- **THEN** T1.1 SHALL be complete", "holds"),
        ("- **WHEN** T1.1 starts\n- **THEN** T1.2 SHALL be complete", "violated"),
        ("- **WHEN** T1.1 fails\n- **THEN** T1.2 SHALL be reachable", "unchecked"),
        ("- **WHEN** T1.1 fails\n- **THEN** T1.2 SHALL log the cause", "holds"),
        ("- **THEN** it works\n\n```invariant\nactive(T1.2) -> done(T1.1)\n```", "holds"),
        ("- **THEN** it works\n\n```invariant\nactive(T1.1) -> done(T1.2)\n```", "violated"),
    ],
)
def test_claims_in_a_scenario(check, cli, steps, verdict):
    report = check(TWO, spec=f"{ADDED}{RUNS}\n#### Scenario: S\n{steps}")
    assert verdicts(report) == [verdict]
    if verdict != "unchecked":
        assert cli("export", "-o", "out").code == 0
        assert verdicts(veriplan.check("out/ir.yaml", profile="lax")) == [verdict]


@pytest.mark.parametrize(
    ("lead", "verdict"),
    [
        ("T1.2 SHALL ALWAYS encrypt the backup.", "needs-test"),
        ("La tienda DEBE cifrar la copia.", "needs-test"),
        ("The order SHALL be kept:", "holds"),
        ("The release SHALL keep this invariant.", "holds"),
        ("", "holds"),
    ],
)
def test_a_formula_stands_only_for_a_sentence_that_introduces_it(lead, verdict):
    rule = f"{lead}\n\n```invariant\nactive(T1.2) -> done(T1.1)\n```"
    assert verdicts(verifier(TWO, rule).report()) == [verdict]


@pytest.mark.parametrize(
    ("title", "verdict"), [(TRUE, "holds"), (FALSE, "violated"), ("T1.2 must log it", "holds")]
)
def test_a_claim_in_the_title_of_a_scenario(check, title, verdict):
    report = check(TWO, spec=f"{ADDED}{RUNS}\n#### Scenario: {title}\n- **THEN** it works")
    assert verdicts(report) == [verdict]


def test_any_heading_of_a_standing_spec_is_a_requirement_that_needs_a_test(project):
    path = project(TWO, TRUE) / "openspec/specs/shop/spec.md"
    path.parent.mkdir(parents=True)
    path.write_text("## Purpose\nIt SHALL sell.\n## Requirements\n### REQ-4: Envío\nDEBE enviar.")
    report = veriplan.check(path, require_tests=True)
    assert [each.id for each in report.requirements] == ["shop::REQ-4: Envío"]
    assert (report.exit_code, veriplan.check(path).exit_code) == (1, 0)


def test_a_strangers_command_and_reader_get_the_same_rule(project, cli, monkeypatch):
    class House:
        @veriplan.hookimpl
        def veriplan_commands(self):
            def run(args):
                return int(not list(chosen_verifiers(args)))

            yield veriplan.Command("bless", "say that all is well", run, add_target_options)

        @veriplan.hookimpl
        def veriplan_check(self, plan):
            for task in (each for each in plan.tasks if "@" in each.text):
                doubt = veriplan.Unread("order", (task.location,))
                yield veriplan.Finding("odd", "info", "what is @?", task.location, unread=doubt)

    monkeypatch.setattr("veriplan.cli.Plugins", lambda: veriplan.Plugins([House()]))
    for text, code in (("", 0), (" (neds: 1.1)", 2), (" @late", 2)):
        project(TWO + text, RUNS)
        assert (cli("bless").code, cli("check", "--lax").code) == (code, code)


# Each plan is violated, and «» marks the words that the violation depends on.
SCENARIO = "\n\n«#### Scenario:» S\n- «**WHEN**» it is run\n- «**THEN**» "
HEAD = "«## ADDED Requirements»\n\n«### Requirement:» Fine\nT1.1 SHALL ALWAYS run."
HEAD += f"{SCENARIO}it SHALL work\n\n«### Requirement:» Broken\n"
NUMBERED = "«## »1. Work\n«- [ ] »1.1 Migrate\n«- [ ] »1.2 Notify"
APART = "«AT MOST ONE of» T1.1, T1.2 «SHALL be active»."
VIOLATED = [
    ("«## »1. Work «[concurrent]»\n«- [ ] »1.1 API\n«- [ ] »1.2 Worker", APART, ""),
    ("## 1. Work\n- [ ] 1.1 «[P]» API\n- [ ] 1.2 «[P]» Worker", APART, ""),
    (
        "## 1. A\n- [ ] 1.1 A\n\n«## »2. B «[after: none]»\n- [ ] 2.1 B",
        "T1.1 «SHALL complete BEFORE» T2.1.",
        "",
    ),
    (
        "## 1. A\n- [ ] 1.1 A\n\n«## »2. B «[concurrent]»\n- [ ] 2.1 B\n- [ ] 2.2 C",
        APART.replace("T1", "T2"),
        "",
    ),
    (f"{NUMBERED} «(needs: »1.1«)»", "T1.2 «SHALL ALWAYS run».", ""),
    (
        f"{NUMBERED} «(takes: »2h«; on-failure: »1.1«)»",
        "«IF» T1.1 «succeeds THEN» T1.2 «SHALL run».",
        "",
    ),
    (f"{NUMBERED}\n  «- (needs: »1.1«)»", RUNS, ""),
    (f"{FREE} «(depends on »1.1«)»", "T1.1 «SHALL run CONCURRENTLY WITH» T1.2.", ""),
    (f"{FREE} «(after: »1.1«)»", TOGETHER, ""),
    (NUMBERED, f"The app SHALL start.{SCENARIO}T1.2 «SHALL complete BEFORE» T1.1", ""),
    (TWO, "It «SHALL» be so:\n\n«```invariant»\n«active(»T1.1) «->» «done(»T1.2)\n«```»", ""),
    (
        TWO,
        "It SHALL be so:\n\n«```ltl»\n[]!failed(T1.1)\n«```»\n\n«```ctl»\nEF done(T1.1)\n```",
        "",
    ),
    (TWO, "It SHALL work.\n\n«```constraint»\nx > 5\n```\n\n«```constraint»\nx < 5\n```", ""),
    (f"{NUMBERED} «(reads: »db«; requires: »v>=2«)»", RUNS, "«state:»\n  v: 1\n"),
    (
        "- [ ] 1.1 A «(sets:» v=2«)»\n«- [ ] »1.2 B",
        "```invariant\nv == 1\n```",
        "«state:»\n  v: 1\n",
    ),
    (
        "«- [ ] »1.1 A «(takes: »5h«)»\n- [ ] 1.2 B (takes: 1h)",
        "T1.2 «SHALL complete WITHIN» 2 «hours».",
        "",
    ),
]
COMMANDS = (("check", "--lax"), ("coverage", "--fail-under", "100"), ("consistency",))


def damaged(marked):
    """Yield the text after each kind of slip at each marked place, and each move of a line."""
    chance, plain = random.Random(marked), re.sub("[«»]", "", marked)
    for count, found in enumerate(re.finditer("«([^»]*)»", marked)):
        start = found.start() - 2 * count
        for at in range(start, start + len(found[1])):
            before, key, after = plain[:at], plain[at], plain[at + 1 :]
            other = chance.choice(string.ascii_lowercase + " .,;:-()[]#")
            yield from (before + after, before + key * 2 + after)
            yield from (before + other + after, before + other + key + after)
            if at + 1 < start + len(found[1]):
                yield before + after[0] + key + after[1:]
    lines = plain.split("\n")
    for at, line in enumerate(lines):
        moves = [f"#{line}", line[1:]] if line.startswith("#") else []
        for moved in (*moves, f"  {line}", f"    {line}", line.removeprefix("  ")):
            yield "\n".join((*lines[:at], moved, *lines[at + 1 :]))


@pytest.mark.parametrize("case", range(len(VIOLATED)))
def test_no_slip_lets_a_violated_plan_pass(project, cli, case):
    tasks, rule, settings = VIOLATED[case]
    marked = (tasks, HEAD + rule, settings)
    clean = [re.sub("[«»]", "", each) for each in marked]

    def failing(texts, commands):
        root = project(texts[0], spec=texts[1])
        (root / "openspec/changes/demo/veriplan.yaml").write_text(texts[2], "utf-8")
        return [command for command in commands if cli(*command).code]

    commands = failing(clean, COMMANDS)
    assert commands
    slips = [
        [*clean[:at], text, *clean[at + 1 :]]
        for at, each in enumerate(marked)
        for text in dict.fromkeys(damaged(each))
    ]
    most = int(os.environ.get("VERIPLAN_TEST_SLIPS", "40"))
    chosen = random.Random(case).sample(slips, min(most, len(slips)))
    passed = [texts for texts in chosen if failing(texts, commands) != commands]
    lines = {line for text in clean for line in text.split("\n")}
    assert not passed, str([set("\n".join(texts).split("\n")) - lines for texts in passed])
