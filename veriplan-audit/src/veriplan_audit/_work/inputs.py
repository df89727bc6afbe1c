"""What `run` and `next` both read, and refuse if it is broken."""

from __future__ import annotations

from veriplan import InputError, Plan
from veriplan_audit._contract import Contract, read_contract
from veriplan_audit._log import Log, Reading


def sound_contract(plan: Plan) -> Contract:
    contract = read_contract(plan)
    if contract.findings:
        first = contract.findings[0]
        raise InputError(first.message, first.fix or "", first.location)
    return contract


def sound_reading(log: Log) -> Reading:
    reading = log.read()
    if reading.problem:
        fix = "Check the key, or restore the log and its head from version control."
        raise InputError(reading.problem, fix, log.location)
    return reading
