"""Each row of the table of wordings has one meaning, which a plan can keep and break."""

import random
import re
import runpy
from functools import cache
from itertools import islice
from pathlib import Path

import pytest

from support import verifier
from veriplan_plans.sentences.matching import example, spellings
from veriplan_plans.sentences.meanings import Reading, read
from veriplan_plans.sentences.preparation import prepare
from veriplan_plans.sentences.wordings import ROWS


def plan(*tasks, takes="9m", marker=""):
    return "\n".join((f"## 1. Work {marker}", *(f"- [ ] 1.{it} (takes: {takes})" for it in tasks)))


PLANS = [
    plan("1 A", "2 B", "3 C"),
    plan("3 C", "2 B", "1 A", takes="3h"),
    plan("1 A", "3 C", "2 B", takes="3h"),
    plan("1 A", "2 B", "3 C", marker="[concurrent]"),
    plan("1 A", "2 B (needs: 1.1)", "3 C (needs: 1.2)"),
    plan("1 A", "2 B (on-failure: 1.1)", "3 C (needs: 1.1)"),
    plan("3 C", "1 A (needs: 1.3)", "2 B (on-failure: 1.3)"),
    plan("3 C", "1 A (needs: 1.3)", "2 B (needs: 1.3)"),
    plan("1 A", "2 B (needs: 1.1; on-failure: 1.1)", "3 C"),
]
ONLY_DOUBTED = {"independent", "independents", "later", "no-later"}
"""Their looser meaning asks for nothing, so a plan that breaks them has them refused."""
each_row = pytest.mark.parametrize("row", ROWS, ids=lambda row: f"{row.role}-{row.sense}")


def with_ids(text, order="ABC"):
    return re.sub(r"\b[ABC]\b(?! failure of)", lambda it: f"T1.{order.index(it[0]) + 1}", text)


def first_example(row):
    return example(row, next(spellings(row.each[0])))


@cache
def directory():
    return verifier(PLANS[0]).plan.directory


def meaning(text):
    found = read(prepare(text, directory()), directory())
    return found if isinstance(found, Reading) else None


@cache
def verdicts_by_row():
    sentences = [with_ids(first_example(row)) for row in ROWS]
    reports = [verifier(tasks, *sentences).report() for tasks in PLANS]
    return {row: {it.requirements[at].verdict for it in reports} for at, row in enumerate(ROWS)}


@each_row
def test_a_plan_keeps_it_and_a_plan_breaks_it(row):
    broken = "unchecked" if row.sense in ONLY_DOUBTED else "violated"
    assert {"holds", broken} <= verdicts_by_row()[row] <= {"holds", "violated", "unchecked"}


@each_row
def test_its_wordings_mean_the_same(row):
    chance, meant = random.Random(1), meaning(with_ids(first_example(row)))
    slots = sum(word[0] == "{" for word in next(spellings(row.each[0])))
    assert meant
    assert not meant.behavioural
    for wording in row.each:
        found = list(islice(spellings(wording), 500))
        for words in found[:1] + chance.sample(found, min(len(found), 12)):
            text = with_ids(example(row, words))
            alike = sum(word[0] == "{" for word in words) == slots
            assert meaning(text) == meant if alike else meaning(text), text


def claims(text):
    found = meaning(text)
    symmetric = ("together", "apart", "one-of")
    return found and {
        (it.kind, frozenset(it.left + it.right)) if it.kind in symmetric else it
        for it in found.forms
    }


@each_row
def test_a_swap_or_a_negation_is_noticed(row):
    text = first_example(row)
    plain = claims(with_ids(text))
    negated = re.sub("SHALL( NOT| not)?", lambda it: "SHALL" if it[1] else "SHALL NOT", text)
    assert claims(with_ids(negated)) != plain
    if {"A", "B"} <= set(re.findall(r"\w+", text)) and not all(type(it) is tuple for it in plain):
        assert claims(with_ids(text, "BAC")) != plain


def test_the_manual_shows_the_table():
    script = runpy.run_path(str(Path(__file__).parents[2] / "docs" / "generate_wordings.py"))
    written = script["PAGE"].read_text(encoding="utf-8")
    assert written == script["page"](), "run `python docs/generate_wordings.py`"
