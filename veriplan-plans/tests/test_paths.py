"""Which files a task writes."""

import pytest

from veriplan import Location, Passage, Task
from veriplan_plans.paths import written_files


@pytest.mark.parametrize(
    ("text", "files"),
    [
        ("[US1] Create User model in src/user.py", "src/user.py"),
        ("Update `a.py`, `b.py` and `./c.py`", "a.py b.py c.py"),
        ("Add a page (`app/(shop)/[id]/page.tsx`)", "app/(shop)/[id]/page.tsx"),
        ("Create `b/x.json` following `a/x.json`", "b/x.json"),
        ("Move parse() from old/a.py to new/a.py", "new/a.py"),
        ("Write tests for src/a.ts in tests/a.test.ts", "tests/a.test.ts"),
        ("Unit tests for merge() in src/mount.rs", "src/mount.rs"),
        ("Create `src/index.ts` in `apps/api`", "apps/api/src/index.ts"),
        ("Create `a.py`; update `b.py`; see `c.py`", "a.py b.py"),
        ("Review `a.py` and update `b.py`", "b.py"),
        ("在 src/a.py 中实现排序", "src/a.py"),
        ("Document the result in research.md", "research.md"),
        ("Implement the entity in data-model.md", ""),
        ("Verify the output of `src/a.py`", ""),
        ("Add a check that `pytest tests/a.py` passes", ""),
        ("Set up Node.js and `src/*.ts`", ""),
        ("Create `index.ts` barrel under `src/models/`", ""),
    ],
)
def test_a_tasks_line(text, files):
    assert written_files(Task("1", text, Location("tasks.md"))) == files.split()


def test_a_bullet_writes_only_if_it_says_so():
    lines = ("File: `a.py`", "Create `b.py`", "The types are in `c.py`", "Import it from `d.py`")
    bullets = tuple(Passage(each, "tasks.md", ((0, 1, 1),)) for each in lines)
    assert written_files(Task("1", "Sort", Location("t"), bullets=bullets)) == ["a.py", "b.py"]


def test_a_new_folder_holds_the_files_that_its_bullets_create():
    lines = ("Create `a.py`", "Create `demo/one/b.py`", "Update `c.py`")
    bullets = tuple(Passage(each, "tasks.md", ((0, 1, 1),)) for each in lines)
    task = Task("1", "Create `demo/one/` as a fixture", Location("t"), bullets=bullets)
    assert written_files(task) == ["demo/one/a.py", "demo/one/b.py", "c.py"]
