"""Budgets count CPU time, so waiting for a turn on the processor changes no verdict."""

import os
import shutil
import time

import pytest

from support import verdicts, verifier
from veriplan import Budget
from veriplan.model import GaveUpError, Meter

TASKS = "- [ ] 1.1 A\n- [ ] 1.2 B\n- [ ] 1.3 C"


def test_a_meter_counts_work_and_not_waiting():
    meter = Meter(Budget(seconds=0.2))
    time.sleep(0.3)
    meter.check()
    until = time.process_time() + 0.3
    while time.process_time() < until:
        pass
    with pytest.raises(GaveUpError, match=r"limit of 0\.2 s"):
        meter.check()


def test_z3_is_not_charged_for_waiting(monkeypatch):
    z3 = pytest.importorskip("z3")
    from veriplan_ir._consistency.solve import consistency  # noqa: PLC0415

    parse = z3.parse_smt2_string
    monkeypatch.setattr(z3, "parse_smt2_string", lambda *a, **k: time.sleep(1.1) or parse(*a, **k))
    rules = "T1.1 SHALL precede T1.2.", "T1.2 SHALL precede T1.1."
    result = consistency(verifier(TASKS, *rules, timeout=1))
    assert (result.unknown, len(result.conflicts)) == (None, 1)


@pytest.mark.slow
@pytest.mark.skipif(not (shutil.which("spin") and shutil.which("gcc")), reason="needs spin and gcc")
def test_spin_is_not_charged_for_waiting(tmp_path, monkeypatch):
    slow = tmp_path / "spin"
    slow.write_text(f'#!/bin/sh\n[ "$1" = -a ] && sleep 4\nexec {shutil.which("spin")} "$@"\n')
    slow.chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    monkeypatch.setattr("veriplan_spin._checker._answers", {})
    report = verifier(TASKS, "T1.3 SHALL NOT wait for T1.1.", checker="spin", timeout=3).report()
    assert (verdicts(report), report.requirements[0].claims[0].checker) == (["violated"], "spin")
