"""Today's code opens what version 0.1.0 saved. Never regenerate a sample: add one beside it."""

import json
import os
import re
import shutil

import pytest
import yaml

import veriplan
from promises.surface import broken, constraints
from support import ROOT
from veriplan_audit._log import Log
from veriplan_audit._seal.state import load
from veriplan_trace._age.code import Code
from veriplan_trace._stored import read_links

VERSION = "0.1.0"
KEY = "sample"
CHANGE = "openspec/changes/add-slugs"


@pytest.fixture
def saved(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "tests/promises/saved" / VERSION, tmp_path, dirs_exist_ok=True)
    (tmp_path / "dot-veriplan").rename(tmp_path / ".veriplan")  # Git ignores the real name.
    monkeypatch.setenv("VERIPLAN_AUDIT_KEY", KEY)
    return tmp_path


def test_results(saved):
    stored = (saved / ".veriplan/results.json").read_bytes()
    change = veriplan.check(saved).changes[0].plan.change
    (saved / ".veriplan/results.json").write_bytes(stored)
    assert veriplan.stored_results(change) == veriplan.StoredResults(
        "current",
        {
            "slugs::Readable slugs": ("needs-test",),
            "slugs::Short slugs": ("needs-test",),
            "slugs::Words come first": ("holds",),
        },
    )


def test_links(saved):
    assert [(it.requirement, it.scenario, it.outcome) for it in read_links(saved).links] == [
        ("slugs::Readable slugs", "Punctuation", "passed"),
        ("slugs::Short slugs", "A long title", "skipped"),
    ]


def test_links_of_version_1_go_stale_by_the_times_of_files(saved):
    def outcome():
        project = veriplan.Project(saved)
        return project.tests.tracer.read([])[0].outcome

    (test,) = {it.location.file for it in read_links(saved).links}
    (saved / test).parent.mkdir(exist_ok=True)
    (saved / test).touch()
    (saved / ".veriplan/links.json").touch()
    assert outcome() == "passed"
    os.utime(saved / ".veriplan/links.json", (1, 1))
    assert outcome() == "stale"


def test_links_of_version_2(saved):
    shutil.copy(ROOT / "tests/promises/saved/links-2/links.json", saved / ".veriplan")
    links, code, _ = read_links(saved)
    assert [(it.outcome, it.checked, it.smoke) for it in links] == [("passed", False, "it starts")]
    assert code["slug.py"] == Code(saved).hashes["slug.py"]


def test_cache_entry(saved, monkeypatch):
    # The version is part of each key, so that a new checker never trusts an old answer.
    monkeypatch.setattr("veriplan.store.__version__", VERSION)
    value = veriplan.Cache(saved).get("sample", {"depth": 2})
    assert value == {"verdict": "holds", "steps": [["1.1", "succeeded"]]}


def test_ir(saved, cli):
    assert cli("export", "ir.yaml", "-o", "again").code == 0
    old, new = (yaml.safe_load((saved / at / "ir.yaml").read_bytes()) for at in (".", "again"))
    # A plan that is read from ir.yaml has its places there.
    lost = broken(constraints("ir", old), set(constraints("ir", new)))
    assert [each for each in lost if not re.match(r"\S+/(file|line) |ir/version ", each)] == []
    results = veriplan.check(saved / "ir.yaml").changes[0].requirements
    assert results[2].verdict == "holds"


def test_ir_of_version_1_whose_sentences_are_now_read_otherwise(saved, cli):
    shutil.copy(ROOT / "tests/promises/saved/ir-1-sentences/ir.yaml", saved)
    results = veriplan.check(saved / "ir.yaml").changes[0].requirements
    assert [each.verdict for each in results] == [
        *("holds", "violated", "violated", "violated", "violated"),
        *("holds", "holds", "unchecked", "unchecked"),
    ]


def test_ir_of_version_2(saved, cli):
    shutil.copy(ROOT / "tests/promises/saved/ir-2/ir.yaml", saved)
    results = veriplan.check(saved / "ir.yaml").changes[0].requirements
    assert [each.verdict for each in results] == ["holds"] * 5 + ["violated"]


def test_seal(saved):
    path = saved / CHANGE / "veriplan-seal.json"
    assert load(path, KEY.encode()) == json.loads(path.read_bytes())["seals"]


def test_evidence_log_and_its_head(saved):
    reading = Log(veriplan.find_targets([CHANGE], saved)[0], KEY.encode()).read()
    assert (reading.problem, reading.torn) == (None, False)
    assert [each["kind"] for each in reading.records] == ["seal", "start", "try", "start", "try"]


def test_work_that_was_sealed_and_logged_still_passes_its_audit(saved, cli):
    ran = cli("audit")
    assert ran.code == 0, ran.out + ran.err


def test_a_log_of_version_1_can_be_appended_to(saved, cli):
    log = saved / CHANGE / "veriplan-evidence.jsonl"
    before = log.read_bytes()
    assert [cli("run", "1.2").code, cli("audit").code] == [0, 0]
    assert log.read_bytes().startswith(before)
    versions = [json.loads(line)["format_version"] for line in log.read_bytes().splitlines()]
    assert versions == [1] * 5 + [3] * 2


def test_a_log_of_version_2(saved, cli):
    shutil.copytree(ROOT / "tests/promises/saved/evidence-2", saved / CHANGE, dirs_exist_ok=True)
    records = Log(veriplan.find_targets([CHANGE], saved)[0], KEY.encode()).trusted().records
    assert [each["format_version"] for each in records] == [2] * 7
    assert [each["passed"] for each in records if each["kind"] == "try"] == [False, True, True]
    assert cli("audit").code == 0


def test_a_seal_of_version_2_and_a_log_of_version_3(cli, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "tests/promises/saved/seal-2", tmp_path, dirs_exist_ok=True)
    monkeypatch.setenv("VERIPLAN_AUDIT_KEY", KEY)
    audit = cli("audit", "--format", "json").json
    assert (audit["verdict"], audit["tasks"][2]["signed_by"]) == ("proven", "QA")
    test = tmp_path / "test_slug.py"
    test.write_text(test.read_text().replace('"a-b"', '"ab"'))
    assert "the test Slug::test_words in test_slug.py was changed" in cli("audit").out


def test_baseline(saved, cli, monkeypatch):
    monkeypatch.chdir(saved / "baselined")
    assert cli("check").code == 2
    ran = cli("check", "--baseline", "baseline.json")
    assert ran.code == 0, ran.out + ran.err
