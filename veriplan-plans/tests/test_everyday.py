"""Everyday sentences about one plan get the verdicts that their words call for."""

import json
from pathlib import Path

import pytest

from support import verifier

PLAN = """\
## 1. Prepare
- [ ] 1.1 Freeze deploys (takes: 10m)
- [ ] 1.2 Back up the database (takes: 1h-2h)
- [ ] 1.3 Migrate the schema (needs: 1.2; takes: 30m)
## 2. Roll out [concurrent]
- [ ] 2.1 Deploy the API (takes: 20m)
- [ ] 2.2 Deploy the worker (takes: 40m)
- [ ] 2.3 Warm the cache (takes: 5m)
## 3. Verify
- [ ] 3.1 Smoke tests (takes: 15m)
- [ ] 3.2 Announce (needs: 3.1; takes: 5m)
- [ ] 3.3 Roll back (on-failure: 3.1; takes: 20m)
- [ ] 3.4 Close the ticket (needs: 3.2; takes: 5m)
## 4. Finish
- [ ] 4.1 Unfreeze deploys (takes: 5m)
- [ ] 4.2 Write the report (takes: 30m)
"""


def labelled():
    text = (Path(__file__).parent / "data" / "everyday.txt").read_text(encoding="utf-8")
    sections = (section.strip().splitlines() for section in text.split("\n## ")[1:])
    return {verdict: sentences for verdict, *sentences in sections}


@pytest.mark.parametrize("verdict", ["holds", "violated", "unchecked", "needs-test"])
def test_each_sentence_gets_its_verdict(verdict):
    sentences = labelled()[verdict]
    report = verifier(PLAN, *sentences).report()
    found = dict(zip(sentences, (item.verdict for item in report.requirements), strict=True))
    assert {text: other for text, other in found.items() if other != verdict} == {}
    assert not [each for each in report.findings if "plugin" in each.message]


def test_each_violation_is_told_and_has_advice():
    report = verifier(PLAN, *labelled()["violated"]).report()
    for item in report.requirements:
        for result in item.claims:
            if result.verdict == "violated":
                assert result.reason
                assert "raised" not in result.fix.text, result.claim.text


def test_no_paraphrase_of_a_false_claim_passes(shared):
    case = json.loads((shared / "cases" / "paraphrases.json").read_text(encoding="utf-8"))
    report = verifier(case["tasks"], *case["bodies"]).report()
    assert len(report.requirements) == len(case["bodies"])
    assert {item.verdict for item in report.requirements} == {"violated", "unchecked"}
    advice = (each.fix for each in report.findings if each.code == "unreadable-sentence")
    assert not [fix for fix in advice if "`T" in fix.partition("Under the second")[0]]
