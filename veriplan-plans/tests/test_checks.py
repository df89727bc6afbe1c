"""The seven checks, under the three profiles."""

import pytest

from support import codes, spec_of, verdicts

PROFILES = ("strict", "moderate", "lax")
TASKS = "## 1. Work\n- [ ] 1.1 Build\n- [ ] 1.2 Ship\n"
ORDER = "T1.1 SHALL complete BEFORE T1.2."
SOUND = spec_of(ORDER)
PLAIN = "The API SHALL return JSON."


@pytest.mark.parametrize(
    ("number", "code", "tasks", "spec", "severities"),
    [
        (1, "missing-task-id", TASKS + "- [ ] Rest\n", SOUND, "blocker blocker warning"),
        (1, "duplicate-task-id", TASKS + "- [ ] 1.2 Rest\n", SOUND, "blocker blocker warning"),
        (1, "no-tasks", "Soon.\n", spec_of(PLAIN), "blocker blocker warning"),
        (2, "no-shall", TASKS, spec_of("It MAY rain."), "blocker blocker warning"),
        (3, "ungrounded-requirement", TASKS, spec_of(ORDER, PLAIN), "blocker warning info"),
        (
            4,
            "no-temporal-keyword",
            TASKS,
            spec_of(ORDER, "T1.1 SHALL log its work."),
            "blocker warning info",
        ),
        (5, "incomplete-scenario", TASKS, SOUND.replace("SHALL be", "is"), "blocker warning info"),
        (5, "incomplete-scenario", TASKS, SOUND.replace("**WHEN**", ""), "blocker warning info"),
        (6, "one-category", TASKS, spec_of(*[ORDER] * 5), "warning warning info"),
        (7, "unnamed-task", TASKS + "- [ ] 1.3 Rest\n", SOUND, "warning warning info"),
    ],
    ids=lambda value: str(value).partition("\n")[0],
)
def test_each_profile_rates_a_failed_check(check, number, code, tasks, spec, severities):
    for profile, severity in zip(PROFILES, severities.split(), strict=True):
        report = check(tasks, spec=spec, profile=profile)
        assert {each.severity for each in report.findings if each.code == code} == {severity}
        assert not report.checks[number - 1]


@pytest.mark.parametrize("profile", PROFILES)
def test_a_sound_plan_passes_all_seven(check, profile):
    report = check(TASKS, ORDER, profile=profile)
    assert (report.checks, report.findings) == ((True,) * 7, ())


@pytest.mark.parametrize("profile", PROFILES)
@pytest.mark.parametrize(
    ("code", "more", "rule"),
    [
        ("unknown-task", "", "T9.9 SHALL ALWAYS run."),
        ("unreadable-sentence", "", "T1.1 or T1.2 SHALL complete BEFORE T1.1."),
        ("cycle", "- [ ] 1.3 A (after: 1.4)\n- [ ] 1.4 B\n", "T1.3 SHALL ALWAYS run."),
    ],
)
def test_some_faults_always_block_but_hide_no_other_claim(check, profile, code, more, rule):
    report = check(TASKS + more, ORDER, rule, profile=profile)
    assert code in codes(report, "blocker")
    assert verdicts(report) == ["holds", "unchecked"]


def test_a_claim_on_a_doubled_id_is_unchecked(check):
    assert verdicts(check(TASKS + "- [ ] 1.2 Rest\n", ORDER)) == ["unchecked"]


@pytest.mark.parametrize(
    ("value", "blockers"),
    [
        ("true", ["missing-task-id"]),
        ("false", ["missing-task-id", "no-shall"]),
    ],
)
def test_skip_specs_excuses_all_but_the_first(check, project, value, blockers):
    (project("") / "openspec/changes/demo/.openspec.yaml").write_text(f"skip_specs: {value}")
    report = check(TASKS + "- [ ] Rest\n", profile="strict")
    assert sorted(codes(report, "blocker")) == blockers
    assert ("unnamed-task" in codes(report)) == (value == "false")


def test_grounding_counts_the_sentences_that_name_tasks(check):
    report = check(TASKS, ORDER, f"{ORDER} {PLAIN}", PLAIN, profile="strict")
    levels = [each.grounding for each in report.requirements]
    assert levels == ["FullyGrounded", "PartiallyGrounded", "NotGrounded"]
    warned = [each.requirement for each in report.findings if each.code == "NonFormalizable"]
    assert warned == ["core::Rule 2"]


@pytest.mark.parametrize("changes", [1, 9])
def test_a_plain_project_gets_one_screen_of_advice(cli, project, changes):
    for number in range(changes):
        project(TASKS, *[PLAIN] * 20, name=f"change-{number}")
    ran = cli("check")
    assert ran.code == 2
    assert len(ran.out.splitlines()) <= 24
    assert ran.out.count("--lax") == 1
