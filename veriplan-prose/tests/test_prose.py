import pytest

import veriplan
from support import ROOT
from veriplan_prose._advise import RULES

TASKS = "## 1. Work\n- [ ] 1.1 Parse\n- [ ] 1.2 Store\n"
VAGUE = "The API SHALL answer quickly."


@pytest.fixture
def advice(project):
    def run(*rules, tasks=TASKS, design=None, config=None, profile="lax"):
        root = project(tasks, *(rules or ["T1.1 SHALL complete BEFORE T1.2."]))
        if design is not None:
            (root / "openspec/changes/demo/design.md").write_text(design, encoding="utf-8")
        if config is not None:
            (root / "openspec/veriplan.yaml").write_text(config, encoding="utf-8")
        found = veriplan.check(root, profile=profile).changes[0].findings
        assert not [each for each in found if each.code.startswith("plugin")]
        return [each for each in found if each.code.startswith("prose-")]

    return run


def names(findings):
    return {each.code.removeprefix("prose-") for each in findings}


@pytest.mark.parametrize("code", RULES)
def test_a_rule_flags_its_bad_example_and_not_its_good_one(advice, code):
    rule = RULES[code]
    assert [(each.code, each.evidence) for each in advice(rule.bad)] == [(code, "heuristic")]
    assert advice(rule.good) == []
    assert f"`{code}`" in (ROOT / "docs/prose.md").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("sentence", "directive"),
    [
        ("The token SHALL be validated by the gateway.", '"the gateway SHALL validate the token"'),
        ("Each row is copied by the worker.", '"the worker copies each row"'),
        ("The token SHALL be validated.", '"<actor> SHALL validate the token"'),
        (VAGUE, 'replace "quickly" with a number'),
        ("It SHALL stop.", 'In "It SHALL stop", replace "It"'),
        ("The API SHALL log and SHALL stop.", '"The API SHALL log"; "SHALL stop"'),
    ],
)
def test_a_directive_uses_the_words_of_its_sentence(advice, sentence, directive):
    [finding] = advice(sentence)
    assert directive in finding.fix


def test_each_zone_gets_its_own_rules(advice):
    long = RULES["prose-length"].bad
    text = f"It SHALL be logged quickly and SHALL lock the folder and the directory. {long}"
    assert len(names(advice(text))) == len(RULES)
    assert names(advice(design=text)) == {"passive", "pronoun", "hedge"}
    scenario = f"The API SHALL stop.\n\n#### Scenario: One\n- **WHEN** {text}\n- **THEN** stop"
    assert names(advice(scenario, design="")) == {"pronoun", "length"}
    task = f"- [ ] 1.3 Add the table and update the index. {text}\n"
    assert names(advice(tasks=TASKS + task)) == {"one-instruction", "hedge"}
    assert advice(tasks=TASKS + task.replace("[ ]", "[x]")) == []


@pytest.mark.parametrize(
    "text",
    [
        "The API SHALL print `quickly`.",
        'The API SHALL print "maybe later".',
        "The API SHALL follow [the guide](maybe).",
        "The API SHALL stop.\n\n```\nIt SHALL be logged quickly.\n```",
        "The API SHALL stop.\n\n    It SHALL be logged quickly.",
        "The API SHALL stop.\n\n##### Maybe later",
        "The API SHALL stop. <!-- maybe -->",
        "T1.1 SHALL complete BEFORE T1.2 SHALL run.",
        "The tool SHALL read the file. It SHALL then stop.",
        "The file SHALL NOT be deleted.",
    ],
)
def test_these_are_left_alone(advice, text):
    assert advice(text, design=text) == []


def test_a_finding_points_at_its_word(advice):
    [finding] = advice(design="# D\n\n- One thing,\n  <!-- c --> and `x` maybe more.\n")
    assert (finding.location.line, finding.location.column) == (4, 22)


@pytest.mark.parametrize(
    ("profile", "severity"), [("strict", "warning"), ("moderate", "warning"), ("lax", "info")]
)
def test_the_profile_sets_the_severity(advice, profile, severity):
    assert [each.severity for each in advice(VAGUE, profile=profile)] == [severity]


@pytest.mark.parametrize(
    ("config", "left"),
    [
        ("prose: {disable: [hedge]}", set()),
        ("prose: {allow: [answer quickly]}", set()),
        ("prose: {allow: [answer]}", {"hedge"}),
        ("prose: {max-words: 3}", {"hedge", "length"}),
        ("disable: [prose]", set()),
        ("prose: {disable: [hedeg]}", {"hedge", "setting"}),
        ("prose: {max-words: 0}", {"hedge", "setting"}),
    ],
)
def test_settings(advice, config, left):
    assert names(advice(VAGUE, config=config)) == left


@pytest.mark.parametrize(
    ("design", "lines"),
    [
        ("<!-- veriplan-prose: off -->\nMaybe.\n\n<!-- veriplan-prose: on -->\nMaybe.", [5]),
        ("<!-- veriplan-prose: off passive -->\nMaybe.", [2]),
        ("<!-- veriplan-prose: ignore hedge -->\nMaybe.\n\nMaybe.", [4]),
        ("Maybe. <!-- veriplan-prose: ignore -->\nMaybe.", [2]),
        ("<!-- veriplan-prose: allow maybe -->\nMaybe.\nPerhaps.", [3]),
        ("```\n<!-- veriplan-prose: off -->\n```\nMaybe.", [4]),
        ("`<!-- veriplan-prose: off -->`\n\nMaybe.", [3]),
    ],
)  # fmt: skip
def test_comments(advice, design, lines):
    assert [each.location.line for each in advice(design=design)] == lines


@pytest.mark.parametrize(
    "design",
    ["Maybe.\n\n```\nopen", "<!-- veriplan-prose: of -->\n<!--", "> " * 200 + "veriplan-prose", ""],
    ids=["open fence", "open comment", "too deep", "empty"],
)  # fmt: skip
def test_an_odd_design_never_changes_the_exit_code(advice, cli, design):
    advice(design=design, config="prose: {disable: [hedeg]}")
    assert cli("check", "--moderate").code == 0


@pytest.mark.parametrize(
    ("terms", "left"),
    [
        ("ROBUST  mode", []),
        ("gentle，robust mode", []),
        ("a robust", []),
        ("robust mod", ["robust"]),
        ("bust mode", ["robust"]),
        ("has a", ["robust"]),
    ],
)
def test_an_allowed_term_is_whole_words_that_overlap_the_fault(advice, terms, left):
    design = f"<!-- veriplan-prose:\tallow {terms} -->\n\nThe API SHALL list a robust\nmodes table."
    assert [each.message.split('"')[1] for each in advice(design=design)] == left


def test_a_bad_setting_has_its_line(advice):
    [finding] = advice(config="profile: lax\nprose:\n  allow: [a]\n  disable: [b]\n")
    assert str(finding.location) == "openspec/veriplan.yaml:4"


def test_long_lines_are_read_to_their_end(advice):
    """Each of these took quadratic time, which at this length is minutes."""
    comments = "".join(f"<!-- veriplan-prose: allow word{n} -->" for n in range(3000))
    design = f"{comments}\n\n" + "Maybe. " * 1000
    found = advice(tasks=f"{TASKS}- [ ] 1{'_' * 100_000}-x maybe\n", design=design)
    assert len(found) == 1001
