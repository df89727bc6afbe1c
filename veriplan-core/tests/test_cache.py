"""A slow checker is not asked twice about the same claim on the same plan."""

import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

import veriplan
import veriplan_bfs
from veriplan import Cache, Checker, Outcome, hookimpl

TASKS = "## 1. Go [concurrent]\n- [ ] 1.1 Save\n- [ ] 1.2 Change\n"
ORDER = "T1.1 SHALL complete BEFORE T1.2."


class Slow:
    def __init__(self):
        self.asked, self.version, self.gives_up = 0, "1", False

    @hookimpl
    def veriplan_checker(self):
        return Checker("slow", versions=lambda: self.version)

    @hookimpl
    def veriplan_model_check(self, model, claim, budget):
        self.asked += 1
        if self.gives_up:
            return Outcome("unchecked", "too hard")
        return veriplan_bfs.veriplan_model_check(model, claim, budget)


@pytest.fixture
def slow():
    return Slow()


@pytest.fixture
def run(check, slow):
    def ask(tasks=TASKS, **settings):
        before = slow.asked
        report = check(tasks, ORDER, checker="slow", plugins=[slow], **{"cache": True, **settings})
        (result,) = report.requirements[0].claims
        return result.verdict, result.trace, slow.asked > before

    return ask


def test_only_a_change_that_matters_asks_again(run, slow):
    verdict, trace, asked = run()
    assert (verdict, asked) == ("violated", True)
    assert run(TASKS.replace("[ ] 1.1 Save", "[x] 1.1 Keep")) == (verdict, trace, False)
    assert run(TASKS.replace("Change", "Change (after: 1.1)")) == ("holds", (), True)
    assert run(cache=False) == (verdict, trace, True)
    slow.version = "2"
    assert run() == (verdict, trace, True)


def test_giving_up_is_not_kept(run, slow):
    slow.gives_up = True
    assert run()[0] == "unchecked"
    slow.gives_up = False
    assert run()[0] == "violated"


@pytest.mark.parametrize(
    "damage", [lambda text: text[:40], lambda text: text.replace("violated", "holds")]
)
def test_a_damaged_entry_is_ignored(run, tmp_path, damage):
    first = run()
    (entry,) = (it for it in tmp_path.glob(".veriplan/cache/*") if "violated" in it.read_text())
    entry.write_text(damage(entry.read_text()))
    assert run() == first


def test_parallel_writers_never_show_half_an_entry(tmp_path):
    value = ["x" * 10_000]

    def use(_):
        Cache(tmp_path).put(value, "key")
        return Cache(tmp_path).get("key")

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(use, range(40))) == [value] * 40


def test_the_library_writes_nothing_unless_asked(project, slow):
    root = project(TASKS, ORDER)
    veriplan.check(root, checker="slow", plugins=[slow])
    assert not (root / ".veriplan").exists()


@pytest.mark.parametrize("marker", [True, False])
def test_answers_count_only_in_the_copy_that_made_them(
    run, slow, tmp_path, tmp_path_factory, marker
):
    run()
    copy = shutil.copytree(tmp_path, tmp_path_factory.mktemp("other") / "copy")
    if not marker:
        (copy / ".veriplan/origin.json").unlink()
    for asks in (True, False):
        before = slow.asked
        veriplan.check(copy, profile="lax", checker="slow", plugins=[slow], cache=True)
        assert (slow.asked > before) == asks
