"""Sentences are decided exactly, however many tasks they name."""

import pytest

from support import verdicts, verifier


def phase(number, size, marker="", note=lambda at: ""):
    tasks = "".join(f"- [ ] {number}.{at} Work {note(at)}\n" for at in range(1, size + 1))
    return f"## {number}. Stage {marker}\n{tasks}"


WIDE = phase(1, 50, "[concurrent]") + phase(2, 50, "[concurrent]")
CHAIN = phase(1, 600, note=lambda at: f"(needs: 1.{at - 1})" * (at > 1))
FAN = (
    phase(1, 80, "[concurrent]")
    + "## 2. Finish\n- [ ] 2.1 Ship (needs: 1.1-1.80)\n- [ ] 2.2 Undo (on-failure: phase 1)\n"
)


@pytest.mark.parametrize(
    ("tasks", "cases"),
    [
        (
            WIDE,
            {
                "Phase 1 SHALL complete BEFORE phase 2.": "holds",
                "Phase 1 SHALL succeed BEFORE phase 2.": "violated",
                "T1.1-T1.49 SHALL complete BEFORE T1.50.": "violated",
                "T1.1-T1.50 SHALL run CONCURRENTLY.": "holds",
                "T1.1-T2.1 SHALL run CONCURRENTLY.": "violated",
                "Phase 1 MUST NOT run CONCURRENTLY WITH phase 2.": "holds",
                "AT MOST ONE of T2.1-T2.50 SHALL be active.": "violated",
                "IF phase 1 fails THEN phase 2 SHALL run.": "holds",
                "IF phase 2 fails THEN phase 1 SHALL run.": "violated",
                "IF phase 2 succeeds THEN phase 1 SHALL NOT run.": "violated",
                "Phase 1 SHALL NOT run after phase 2 succeeds.": "holds",
                "IF T1.1-T1.50 succeed THEN phase 2 SHALL NOT run.": "violated",
                "Phase 2 SHALL ALWAYS run.": "holds",
            },
        ),
        (
            CHAIN,
            {
                "T1.1 SHALL succeed BEFORE T1.600 starts.": "holds",
                "T1.1-T1.300 SHALL succeed BEFORE T1.301-T1.600.": "holds",
                "AT MOST ONE of T1.1-T1.600 SHALL be active.": "holds",
                "IF T1.2 fails THEN T1.599 SHALL NOT run.": "holds",
                "T1.600 SHALL ALWAYS run.": "violated",
            },
        ),
        (
            FAN,
            {
                "Phase 1 SHALL succeed BEFORE T2.1.": "holds",
                "IF T1.40 fails THEN T2.2 SHALL run.": "holds",
                "IF phase 1 fails THEN T2.2 SHALL run.": "holds",
                "IF phase 1 fails THEN T2.1 SHALL run.": "violated",
                "IF T2.1 succeeds THEN T2.2 SHALL NOT run.": "holds",
                "Phase 2 SHALL ALWAYS run.": "holds",
            },
        ),
    ],
    ids=["two wide phases", "a long chain of needs", "a wide fan"],
)
def test_wide_claims_are_decided(tasks, cases):
    report = verifier(tasks, *cases).report()
    assert dict(zip(cases, verdicts(report), strict=True)) == cases


@pytest.mark.requirement("verdicts::Giving up is no pass")
def test_a_search_past_its_budget_is_unchecked():
    rule = "T1.1 SHALL complete BEFORE T2.1."
    (result,) = verifier(WIDE, rule, max_states=2, checker="bfs").report().requirements[0].claims
    assert result.verdict == "unchecked"
    assert "limit of 2 states" in result.reason
    assert verdicts(verifier(WIDE, rule, max_states=100).report()) == ["holds"]


def test_traces_are_abridged_once_the_report_is_full(monkeypatch):
    monkeypatch.setattr("veriplan._engine.replay._LEAST_ROOM", 0)
    report = verifier(WIDE, *["AT MOST ONE of T2.1, T2.2 SHALL be active."] * 10).report()
    first, *_, last = (item.claims[0] for item in report.requirements)
    assert (first.verdict, first.abridged, len(first.trace)) == ("violated", False, 102)
    assert (last.verdict, last.abridged, len(last.trace)) == ("violated", True, 2)
