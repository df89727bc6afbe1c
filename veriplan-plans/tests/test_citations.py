"""What the tests of a Spec Kit or Kiro project cite, and when that is a link."""

import subprocess
import sys

import pytest

import veriplan

links = pytest.importorskip("veriplan_trace.links._declared")

FRS = "## Requirements\n\n" + "".join(f"- **FR-00{n}**: It MUST work\n" for n in (1, 2, 3))
CRITERIA = "### Requirement 1\n\n1. It SHALL list\n2. It SHALL sort\n3. It SHALL count\n"
DESIGN = "### Property 4: Sorting keeps all\n\nFor any list.\n\n**Validates: Requirements 1.2**\n"
FILE = "tests/test_a.py"
MADE = f"- [x] T001 Write tests in {FILE}\n"
IDLE = "- [x] T001 Build\n"


def commented(comment):
    return "".join(f"# {line}\n" for line in comment.split("\n")) + "def test_a():\n    pass\n"


@pytest.fixture
def read(tmp_path):
    """Give the ids that are linked, and those that are only suggested."""

    def run(files):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text, encoding="utf-8")
        found = links.project_links(veriplan.Project(tmp_path))
        assert not found.findings
        linked = {each.link.requirement for each in found.declared}
        suggested = {each.requirement for each, _ in found.doubtful_citations} - linked
        return " ".join(sorted(linked)), " ".join(sorted(suggested))

    return run


def speckit(first=IDLE, second=IDLE, spec=FRS):
    files = {"001-a/spec.md": spec, "001-a/tasks.md": first}
    files |= {"002-b/spec.md": FRS, "002-b/tasks.md": second}
    return {f"specs/{name}": text for name, text in files.items()}


def kiro(tasks="- [x] 1. Build\n"):
    files = {"a/requirements.md": CRITERIA, "a/design.md": DESIGN, "a/tasks.md": tasks}
    files |= {"b/requirements.md": CRITERIA, "b/tasks.md": "- [x] 1. Build\n"}
    return {f".kiro/specs/{name}": text for name, text in files.items()}


@pytest.mark.parametrize(
    ("comment", "linked", "suggested"),
    [
        ("001-a FR-002", "001-a::FR-002", ""),
        ("specs/002-b/spec.md\nCovers FR-001-002", "002-b::FR-001 002-b::FR-002", ""),
        ("Spec 002, FR-001 and SC-001", "002-b::FR-001", ""),
        ("001/FR-001\n002/FR-003", "001-a::FR-001 002-b::FR-003", ""),
        ("FR-002", "", "001-a::FR-002 002-b::FR-002"),
        ("001-a and 002-b: FR-002", "", "001-a::FR-002 002-b::FR-002"),
        ("001-a FR-2", "", "001-a::FR-002"),
        ("001-a: TODO FR-002", "", "001-a::FR-002"),
        ("001-a: this does not cover FR-002", "", "001-a::FR-002"),
        ("001-a FR-009", "", ""),
        ("specs/007-gone FR-001", "", ""),
    ],
)
def test_a_spec_kit_feature_is_known_by_its_name(read, comment, linked, suggested):
    assert read(speckit() | {FILE: commented(comment)}) == (linked, suggested)


@pytest.mark.parametrize(
    ("first", "second", "more", "linked"),
    [
        (MADE, IDLE, {}, True),
        (MADE.replace("tests/", ""), IDLE, {}, True),
        (MADE.replace("tests/", ""), IDLE, {"other/test_a.py": ""}, False),
        (MADE, MADE, {}, False),
        (MADE, IDLE, {"specs/archived/000-old/tasks.md": MADE}, False),
        (MADE.replace("[x]", "[ ]"), IDLE, {}, False),
        (f"- [x] T001 Run {FILE}\n", IDLE, {}, False),
        (f"- [x] T001 Update {FILE}\n", IDLE, {}, False),
        (f"- [x] T001 Update {FILE} (FR-002)\n", IDLE, {}, True),
        (f"- [x] T001 Write {FILE} (FR-003)\n", IDLE, {}, False),
        (MADE, IDLE, {FILE: commented("FR-002, FR-044")}, False),
        (MADE, IDLE, {FILE: commented("FR-002") + "# Added for 002-b\n"}, False),
        (MADE, IDLE, {FILE: commented("SRS FR-002")}, False),
        (MADE, IDLE, {FILE: 'def test_a():\n    f("FR-002")  # an id\n'}, False),
        (MADE, IDLE, {FILE: '"""FR-002 and more."""\ndef test_a():\n    pass\n'}, False),
        (MADE, IDLE, {FILE: 'def test_a():\n    """FR-002."""\n'}, True),
    ],
)
def test_or_by_the_task_that_wrote_the_file(read, first, second, more, linked):
    found = read(speckit(first, second) | {FILE: commented("FR-002")} | more)
    assert found[0] == "001-a::FR-002" * linked
    assert "001-a::FR-002" in found[not linked]


def test_a_doubled_id_is_no_link(read):
    files = speckit(MADE, spec=FRS.replace("003", "002")) | {FILE: commented("FR-002")}
    assert read(files) == ("", "001-a::FR-002")


def test_a_group_is_not_linked_by_another_features_comment(read, tmp_path):
    source = '// 001-a FR-001\nit("a", () => {});\n'
    source += 'describe("002-b FR-001", () => {\n  it("b", () => {});\n});\n'
    read(speckit() | {"a.test.js": source})
    found = links.project_links(veriplan.Project(tmp_path)).declared
    assert {it.link.requirement for it in found if it.test.name == "b"} == {"002-b::FR-001"}


@pytest.mark.parametrize(
    ("comment", "linked", "suggested"),
    [
        ("Feature: a\n**Validates: Requirements 1.1, 1.3**", "a::1.1 a::1.3", ""),
        ("**Feature: b**, Req 1.1-1.3", "b::1.1 b::1.2 b::1.3", ""),
        ("Feature: a, Property 4: Sorting keeps all", "a::1.2", ""),
        ("Feature: a, Property 4", "a::1.2", ""),
        ("Feature: a, Property 4: Names are unique", "", "a::1.2"),
        ("Feature: a, Property 4: Sorting keeps all (in part)", "", "a::1.2"),
        ("Feature: a, Property 4\nValidates: Requirements 1.1", "a::1.1", "a::1.2"),
        ("Feature: a, Requirement 1", "", "a::1.1 a::1.2 a::1.3"),
        ("Validates: Requirements 1.1", "", "a::1.1 b::1.1"),
        ("Feature: gone\nValidates: Requirements 1.1", "", ""),
        ("Feature: a, validates 1.1 and a requirement 1.2 seconds long", "", ""),
    ],
)
def test_kiro(read, comment, linked, suggested):
    assert read(kiro() | {FILE: commented(comment)}) == (linked, suggested)


def test_a_kiro_task_links_what_it_cites(read):
    tasks = f"- [x] 1. Test it\n  - Create `{FILE}`\n  - _Requirements: 1.1_\n"
    assert read(kiro(tasks) | {FILE: commented("Req 1.1, 1.2")}) == ("a::1.1", "a::1.2")


def test_a_name_at_the_top_serves_the_file(read):
    assert read(kiro() | {FILE: f'"""Feature: b"""\n{commented("Req 1.1")}'}) == ("b::1.1", "")


@pytest.mark.slow
def test_an_openspec_project_loads_none_of_this(project):
    root = project("- [ ] 1.1 Build\n", "It SHALL work.")
    (root / "test_a.py").write_text(commented("FR-001, Requirements 1.1"))
    script = (
        "import sys, veriplan; veriplan.check('.');"
        "print([it for it in sys.modules if it.endswith(('.citations', '.notation'))])"
    )
    assert subprocess.check_output([sys.executable, "-c", script], cwd=root).strip() == b"[]"
