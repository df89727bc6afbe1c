"""Other plugins' sentences and formats get the same treatment as the built-in ones."""

import re

import pytest

from veriplan import Claim, Location, Plan, Statement, Task, hookimpl
from veriplan.logic import Always, Atom, Implies
from veriplan.testing import verifier_of

TASKS = "## 1. Work\n- [ ] 1.1 Build\n- [ ] 1.2 Ship\n"
IDS = {"T1.1": "1.1", "T1.2": "1.2", "Building": "1.1", "Shipping": "1.2"}


class Antedate:
    @hookimpl
    def veriplan_translate(self, statement):
        if found := re.fullmatch(r"(\S+) SHALL antedate (\S+)\.", statement.text):
            tasks = first, second = IDS[found[1]], IDS[found[2]]
            formula = Always(Implies(Atom("active", second), Atom("done", first)))
            text, place = statement.text, statement.location
            return [Claim(text, place, "sequential", text, tasks=tasks, formula=formula)]
        return None


class OnlyTests:
    @hookimpl
    def veriplan_translate(self, statement):
        return [Claim(statement.text, statement.location, "behavioural", "a promise")]


class Format:
    def __init__(self, sentence):
        self.sentence = sentence

    @hookimpl
    def veriplan_parse(self, change):
        tasks = [Task(f"1.{line}", "Work", Location("demo.plan", line)) for line in (1, 2)]
        return Plan.of(change, tasks, {"Order": [Statement(self.sentence, Location("demo.plan"))]})


def codes(report):
    return {finding.code for finding in report.findings}


@pytest.mark.parametrize(
    ("sentence", "verdict", "refusal"),
    [
        ("T1.1 SHALL antedate T1.2.", "holds", "unreadable-sentence"),
        ("T1.2 SHALL antedate T1.1.", "violated", "unreadable-sentence"),
        ("Building SHALL antedate Shipping.", "holds", "plain-plan"),
        ("Shipping SHALL antedate Building.", "violated", "no-temporal-keyword"),
    ],
)
def test_a_translated_sentence_is_not_refused(sentence, verdict, refusal):
    assert refusal in codes(verifier_of(TASKS, sentence, profile="strict").report())
    verifier = verifier_of(TASKS, sentence, plugins=[Antedate()], profile="strict")
    report = verifier.report()
    assert (codes(report), verifier.unread(), report.valid) == (set(), [], verdict == "holds")
    assert (report.requirements[0].verdict, report.requirements[0].grounding) == (
        verdict,
        "FullyGrounded",
    )


def test_a_sentence_that_the_plugin_declines_stays_refused():
    verifier = verifier_of(TASKS, "T1.1 SHALL complete BEFOR T1.2.", plugins=[Antedate()])
    assert [each.code for each in verifier.unread()] == ["unreadable-sentence"]


def test_a_form_that_a_plugin_leaves_to_tests_is_no_claim_of_order():
    sentence = "T1.1 SHALL complete BEFORE T1.2."
    assert "no-temporal-keyword" not in codes(verifier_of(TASKS, sentence).report())
    report = verifier_of(TASKS, sentence, plugins=[OnlyTests()]).report()
    assert "no-temporal-keyword" in codes(report)


@pytest.mark.parametrize(
    ("sentence", "verdict", "blockers"),
    [
        ("T1.1 SHALL complete BEFORE T1.2.", "holds", []),
        ("T1.2 SHALL complete BEFORE T1.1.", "violated", []),
        ("T1.1 SHALL complete BEFORE T1.3.", "unchecked", ["unknown-task"]),
        ("T1.1 SHALL complete BEFOR T1.2.", "unchecked", ["unreadable-sentence"]),
        ("T1.2 BEFORE T1.1.", "unchecked", ["unreadable-sentence"]),
        ("The app SHALL start.", "needs-test", []),
        ("The app starts.", "needs-test", []),
    ],
)
def test_a_format_gives_its_statements_as_plain_text(sentence, verdict, blockers):
    report = verifier_of("", plugins=[Format(sentence)]).report()
    assert report.requirements[0].verdict == verdict
    assert [each.code for each in report.findings if each.fails] == blockers
