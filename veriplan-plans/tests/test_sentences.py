"""Each wording gets its verdict, and no claim about order passes as anything else."""

import pytest

from support import codes, spec_of, verdicts

TASKS = """\
## 1. Prepare
- [ ] 1.1 Back up
- [ ] 1.2 Migrate (needs: 1.1)
- [ ] 1.3 Restore (on-failure: 1.2)
## 2. Build [concurrent]
- [ ] 2.1 Reader
- [ ] 2.2 Writer
- [ ] 2.3 Exporter (after: 2.1)
## 3. Ship
- [ ] 3.1 Tag
- [ ] 3.2 Publish (needs: 3.1)
"""


def each(name, text):
    """Make a case of each line, in which `¶` is a line break."""
    lines = [line.strip().replace("¶", "\n") for line in text.strip().splitlines()]
    return pytest.mark.parametrize(name, lines)


@each(
    "wording",
    """
    {a} SHALL complete BEFORE {b}.
    {a} MUST finish before {b} begins
    {a} shall be done before {b} can start.
    {a} SHALL fully complete BEFORE {b} SHALL run.
    {b} SHALL execute only AFTER {a} has finished.
    {b} MUST NOT start until {a} is complete.
    {b} mustn't run before {a}.
    {b} SHALL run AFTER {a} ends.
    Before {b} starts, {a} SHALL complete.
    ALWAYS **{a}** SHALL¶complete *BEFORE* `{b}`.
    The groundwork ({a}) SHALL complete BEFORE {b} (sequel).
    Both T1.1 and {a} SHALL complete BEFORE {b}.
    {b} SHALL run AFTER {a} and BEFORE T3.1.
    T1.1 SHALL complete BEFORE T3.1; {a} SHALL complete BEFORE {b}.
    任务 {a} SHALL complete BEFORE 任务 {b}。
    T1.1 と {a} SHALL complete BEFORE {b}。
    {a} SHALL complete BEFORE:¶¶- {b}¶- T3.1
    {a} SHALL:¶- complete BEFORE {b}
    | Rule |¶| - |¶| {a} SHALL complete BEFORE {b} |
    | A | Rule | B |¶| - | - | - |¶| {a} | SHALL complete BEFORE | {b} |
""",
)
def test_wordings_of_an_order(check, wording):
    rules = wording.format(a="T2.1", b="T2.3"), wording.format(a="T2.3", b="T2.1")
    assert verdicts(check(TASKS, *rules)) == ["holds", "violated"]


@pytest.mark.parametrize(
    ("wording", "true", "false"),
    [
        ("{} SHALL succeed BEFORE T3.2 starts.", "T3.1", "T2.1"),
        ("Phase 2 SHALL complete BEFORE phase {}.", "3", "1"),
        ("All tasks in phase 2 SHALL complete BEFORE `task {}`.", "3.1", "1.1"),
        *(
            (f"T2.1{dash}T2.2 SHALL complete BEFORE {{}}.", "T3.1", "T2.3")
            for dash in ("-", "\u2013", " \u2014 ", " through ", "..")
        ),
        ("T2.1 SHALL run in parallel with {}.", "T2.2", "T2.3"),
        ("T2.1 and {} SHALL run CONCURRENTLY with each other.", "T2.2", "T2.3"),
        ("T2.1 MUST NOT run CONCURRENTLY WITH {}.", "T2.3", "T2.2"),
        ("AT MOST ONE of T2.1, {} SHALL be active at a time.", "T2.3", "T2.2"),
        ("IF {} fails, T1.3 SHALL run.", "T1.2", "T1.1"),
        ("IF {} fails:¶- T1.3 SHALL run", "T1.2", "T1.1"),
        ("IF {} fails THEN T3.2 SHALL NOT run.", "T3.1", "T2.1"),
        ("{} SHALL ALWAYS be reachable.", "T3.1", "T3.2"),
    ],
)
def test_each_form_beside_its_opposite(check, wording, true, false):
    rules = (wording.replace("¶", "\n").format(name) for name in (true, false))
    assert verdicts(check(TASKS, *rules)) == ["holds", "violated"]


@each(
    "rule",
    """
    T1.1 or T3.1 SHALL complete BEFORE T2.1.
    T1.1 SHALL complete BEFORE T2.1 unless T1.2 fails.
    T1.1 SHALL complete BEFORE T2.1 (if possible).
    T2.1 SHALL avoid running CONCURRENTLY WITH T2.2.
    T1.1 SHALL be prevented from running BEFORE T2.1.
    T2.1 SHALL start 2 days AFTER T1.1.
    T3.1 SHAL complete BEFORE T2.1.
    T3.1 SHALL complete BEFOR T2.1.
    T3.1 SHALL compleet befor T2.1.
    T3.1 SHALL complete BEFORET2.1.
    T3.1 SHALL complete BEFORE T1,2.
    T3.1 SHALL complete BEFORE 2.1.
    T3.1 SHALL preceed T2.1.
    T2.1 SHALL folow T3.1.
    T3.1 SHALL run AFTER a successful run (T2.1).
    T2.1 SHALL complete and succeed BEFORE T3.1.
    Either T1.2 or T1.3 SHALL run.
    T2.1 SHALL run with T3.1.
    T3.1 SHALL run first, and T2.1 SHALL run afterwards.
    T2.3 SHALL reuse the parser of T2.1 when the cache is cold.
    T2.3 SHALL keep the order of the rows that T2.1 read.
    T2.3 SHALL follow the naming scheme of T2.1.
    T2.1 SHALL run the linter on the output of T1.1.
    T3.1 SHALL 在 T2.1 之前完成。
    T3.1 は T2.1 の前に完了する SHALL。
    T1.1 SHALL 不完成 BEFORE T2.1。
""",
)
def test_an_order_that_fits_no_form_is_refused(check, rule):
    report = check(TASKS, rule)
    assert verdicts(report) == ["unchecked"]
    assert codes(report, "blocker")


@pytest.mark.requirement("verdicts::No guessing")
def test_an_extra_condition_is_refused_with_the_reason(check):
    order = "T1.1 SHALL complete BEFORE T2.1"
    report = check(TASKS, f"{order}.", f"{order} unless T1.2 fails.")
    assert verdicts(report) == ["holds", "unchecked"]
    assert "fit no form" in report.requirements[1].claims[0].reason
    assert codes(report, "blocker")


@each(
    "rule",
    """
    T1.1 SHALL ALWAYS return JSON.
    T3.1 SHALL create one table BEFORE the other.
    T2.1 and T2.2 SHALL handle concurrent requests.
    T2.1 and T2.2 SHALL list the rows in order.
    T2.1 SHALL alter the table in a SHELL script.
    T2.1 SHALL stop if the file is missing, and T2.2 SHALL log it.
    T2.3 SHALL reuse the parser of T2.1. <!-- veriplan: behaviour -->
    T2.1 SHALL 支持 UTF-8。
    T2.1 SHALL accept:¶- CSV¶- JSON
    The handshake SHALL encrypt phase 2 before sending.
    The linter SHALL accept `T3.1 SHALL complete BEFORE T1.1`.
""",
)
def test_a_sentence_about_the_software_needs_a_test(check, rule):
    report = check(TASKS, rule)
    assert verdicts(report) == ["needs-test"]
    assert not codes(report, "blocker")


def test_a_verb_phrase_of_its_own_yields_two_claims(check):
    report = check(TASKS, "T2.1 SHALL check the ids BEFORE T2.3 SHALL link them.")
    assert [claim.verdict for claim in report.requirements[0].claims] == ["holds", "needs-test"]


@pytest.mark.parametrize(
    ("rule", "reading"),
    [
        ("T2.3 SHALL run AFTER T2.1.", "T2.3 starts only after T2.1 completes, even if T2.1 fails"),
        ("T3.2 SHALL run AFTER T3.1.", "T3.2 starts only after T3.1 completes"),
        ("T2.1, T2.2 SHALL run CONCURRENTLY.", "T2.1 and T2.2 can run at the same time"),
        ("AT MOST ONE of T2.1, T2.2 SHALL be active.", "T2.1 and T2.2 never run at the same time"),
        ("IF T1.2 fails THEN T1.3 SHALL run.", "whenever T1.2 fails, T1.3 runs after that"),
        ("T3.1 SHALL ALWAYS be reachable.", "T3.1 runs on every run"),
        ("T1.3 SHALL be reachable.", "T1.3 runs on at least one run"),
    ],
)
def test_read_back(check, rule, reading):
    assert check(TASKS, rule).requirements[0].claims[0].claim.reading == reading


@pytest.mark.parametrize(
    ("code", "warned", "quiet"),
    [
        ("missing-shall", spec_of("T2.1 BEFORE T3.1."), spec_of("T2.1 MAY run BEFORE T3.1.")),
        (
            "missing-shall",
            "### Requirement: T2.1 BEFORE T3.1\n",
            "### Requirement: T2.1 and T3.1\n",
        ),
        ("stray-shall", "T2.1 SHALL run AFTER T3.1.\n", "The reader SHALL be fast.\n"),
        (
            "violated-should",
            spec_of("T2.1 SHOULD run AFTER T3.1."),
            spec_of("T3.1 SHOULD run AFTER T2.1."),
        ),
    ],
)
def test_remarks(check, code, warned, quiet):
    assert code in codes(check(TASKS, spec=warned))
    assert code not in codes(check(TASKS, spec=quiet))


def test_glosses_nested_without_end_are_refused(check):
    rule = "T3.1 SHALL run AFTER " + "the reader (T2.1, " * 2000
    assert verdicts(check(TASKS, rule)) == ["unchecked"]


@pytest.mark.parametrize(
    ("body", "verdict"),
    [
        ("(See the design.) T1.2 SHALL complete BEFORE T1.1.", "violated"),
        ("It is agreed. (See the design.) T1.1 SHALL complete BEFORE T1.2.", "holds"),
        ("(If T1.2 is ready.) T1.1 SHALL complete BEFORE T1.2.", "unchecked"),
        ("T1.1 SHALL complete BEFORE T1.2. (Unless it is late.) That is all.", "unchecked"),
        ("T1.2 SHALL complete (in the U.S.) BEFORE T1.1.", "unchecked"),
    ],
)
def test_a_sentence_in_parentheses_ends_with_them(check, body, verdict):
    assert check("- [ ] 1.1 Build\n- [ ] 1.2 Ship", body).requirements[0].verdict == verdict
