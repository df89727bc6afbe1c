"""CrossHair follows every path of each contract, and catches a fault in the code under each."""

import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not find_spec("crosshair"), reason="needs crosshair-tool"),
]

CONTRACTS = ("negation", "duality", "settled_tasks_stay")
FAULTS = """
from veriplan import logic
from veriplan.model import _model

logic._Timeline._not = lambda self, truth: tuple(bits ^ self._everywhere >> 1 for bits in truth)
logic._until = lambda left, right: tuple(bits | 1 << 4 for bits in right)
_model.Model.step_rule = lambda self, status_of: lambda task: ("active",)
"""


def crosshair(prelude=""):
    program = f"import contracts\n{prelude}\nfrom crosshair.main import main\nmain()"
    options = ["check", "--report_all", "--analysis_kind=PEP316", "--per_condition_timeout=30"]
    return subprocess.run(
        [sys.executable, "-c", program, *options, *(f"contracts.{name}" for name in CONTRACTS)],
        cwd=Path(__file__).parent,
        capture_output=True,
        text=True,
        timeout=300,
        check=False,
    )


def test_contracts_hold_on_every_path():
    ran = crosshair()
    assert ran.stdout.count("Confirmed over all paths") == len(CONTRACTS), ran.stdout + ran.stderr
    assert ran.returncode == 0


def test_each_contract_catches_a_fault():
    ran = crosshair(FAULTS)
    for name in CONTRACTS:
        assert f"false when calling {name}(" in ran.stdout, ran.stdout + ran.stderr
