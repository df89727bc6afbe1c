"""A change against the standing specs and the other active changes."""

import pytest

import veriplan

CODES = {"change-overlap", "dangling-delta", "scenario-dropped", "hidden-requirement"}
OVERLAP, DANGLING, DROPPED = ["change-overlap"], ["dangling-delta"], ["scenario-dropped"]


def block(title="Login", words="answer", scenarios=("Good", "Bad")):
    steps = "".join(f"#### Scenario: {name}\n- WHEN a\n- THEN b\n" for name in scenarios)
    return f"### Requirement: {title}\nIt SHALL {words}.\n{steps}"


STANDING = f"## Requirements\n{block()}"


def delta(section, *parts, **named):
    return f"## {section} Requirements\n{block(*parts, **named)}"


def rename(old, new):
    pair = f"- FROM: `### Requirement: {old}`\n- TO: `### Requirement: {new}`\n"
    return f"## RENAMED Requirements\n{pair}"


@pytest.fixture
def warnings(tmp_path):
    def run(own, other="", standing=STANDING, mine="changes/a", target=None):
        specs = {f"{mine}/specs": own, "changes/b/specs": other, "specs": standing}
        for folder, text in specs.items():
            path = tmp_path / "openspec" / folder / "auth/spec.md"
            path.parent.mkdir(parents=True)
            path.write_bytes(text.encode("latin-1"))
        (tmp_path / "openspec" / mine / "tasks.md").write_text("- [ ] 1.1 Build")
        report = veriplan.check(tmp_path / "openspec" / (target or mine))
        wanted = {*CODES, "unreadable-input", "plugin-failed"}
        return [each for each in report.changes[0].findings if each.code in wanted]

    return run


@pytest.mark.parametrize(
    ("own", "other", "expected"),
    [
        (delta("MODIFIED"), delta("MODIFIED", words="wait"), OVERLAP),
        (delta("MODIFIED"), delta("MODIFIED"), []),
        (delta("MODIFIED"), rename("Login", "Entry"), OVERLAP),
        (delta("ADDED", "New"), delta("ADDED", "New", "wait"), OVERLAP),
        (delta("MODIFIED", "New", "wait"), delta("ADDED", "New"), []),
        (delta("MODIFIED", "login"), "", DANGLING),
        (delta("MODIFIED", "Login ##"), "", []),
        ("## REMOVED Requirements\n- `### Requirement: Gone`", "", DANGLING),
        ("## REMOVED Requirements\n- `### Requirement: Login`", "", []),
        (rename("Gone", "Entry"), "", DANGLING),
        (rename("Gone", "Login"), "", []),
        (delta("MODIFIED") + rename("Login", "Entry"), "", DANGLING),
        (delta("ADDED", words="wait"), "", DANGLING),
        (delta("ADDED"), "", []),
        (delta("MODIFIED", scenarios=["Good"]) + "```\n#### Scenario: Bad\n```", "", DROPPED),
        (delta("MODIFIED", scenarios=["Good"]) + "#### Bad", "", []),
        (
            delta("MODIFIED", "C", scenarios=[]) + rename("Login", "B") + rename("B", "C"),
            "",
            DROPPED,
        ),
        (f"## Notes\n{block()}", "", ["hidden-requirement"]),
        ("## ADDED Requirements\n#### Requirement: A", "", ["hidden-requirement"]),
        ("## ADDED Requirements\n### **Requirement:** A", "", ["hidden-requirement"]),
    ],
)
def test_warnings(warnings, own, other, expected):
    assert [each.code for each in warnings(own, other)] == expected


def test_an_overlap_shows_both_places(warnings):
    (found,) = warnings(delta("MODIFIED"), delta("REMOVED"))
    assert str(found.location) == "openspec/changes/a/specs/auth/spec.md:2"
    assert "openspec/changes/b/specs/auth/spec.md:2" in found.message


@pytest.mark.parametrize(
    ("title", "fix"),
    [
        ("Log in", "Did you mean `Login`?"),
        ("Login with a passkey", "Put it under ADDED. The nearest title is `Login`."),
        ("Passkeys", "Put it under ADDED. The nearest title is `Passwords`."),
    ],
)
def test_the_nearest_title_is_offered(warnings, title, fix):
    (found,) = warnings(delta("MODIFIED", title), standing=STANDING + block("Passwords"))
    assert found.fix == fix


def test_an_archived_change_is_not_compared(warnings):
    assert not warnings(delta("MODIFIED", "Gone"), mine="changes/archive/a")


def test_a_delta_heading_in_a_standing_spec(warnings):
    (found,) = warnings("", standing=delta("ADDED"), target="specs")
    assert (found.code, found.location.line) == ("hidden-requirement", 1)


def test_a_change_hears_of_a_standing_spec_that_it_cannot_be_archived_into(warnings):
    (found,) = warnings(delta("ADDED", "New"), standing=delta("ADDED"))
    assert (found.code, str(found.location)) == (
        "hidden-requirement",
        "openspec/specs/auth/spec.md:1",
    )


@pytest.mark.parametrize(
    ("path", "text", "fix"),
    [
        ("auth/spec.md", delta("ADDED"), None),
        ("auth/notes.md", "It SHALL be a note.", None),
        ("auth/delta.md", delta("ADDED"), "Move them to specs/auth/spec.md."),
        ("auth/Spec.md", delta("ADDED"), "Move them to specs/auth/spec.md."),
        ("auth.md", rename("A", "B"), "Move them to specs/auth/spec.md."),
        ("spec.md", delta("ADDED"), "Move it to specs/<capability>/spec.md."),
        ("linked/spec.md", delta("ADDED"), "Put a real folder in place of the link."),
    ],
)
def test_a_file_that_openspec_does_not_read(tmp_path, path, text, fix):
    change = tmp_path / "openspec/changes/a"
    (change / "specs/auth").mkdir(parents=True)
    (tmp_path / "elsewhere").mkdir()
    (change / "specs/linked").symlink_to(tmp_path / "elsewhere")
    (change / "specs" / path).write_text(text)
    (change / "tasks.md").write_text("- [ ] 1.1 Build")
    found = [each for each in veriplan.check(change).findings if each.code in CODES]
    assert [each.fix for each in found] == ([fix] if fix else [])


def test_an_unreadable_standing_spec_is_not_taken_for_an_empty_one(warnings):
    (found,) = warnings(delta("MODIFIED"), standing="caf\xe9 au lait")
    assert (found.code, found.severity) == ("unreadable-input", "warning")


@pytest.mark.parametrize(("more", "blocks"), [("", False), (f"<!--\n{delta('ADDED')}-->", True)])
def test_a_change_that_only_retires_needs_no_shall(tmp_path, more, blocks):
    """OpenSpec archives a requirement that stands in a comment, so that change adds one too."""
    folder = tmp_path / "openspec/changes/a"
    (folder / "specs/auth").mkdir(parents=True)
    (folder / "tasks.md").write_text("- [ ] 1.1 Build")
    (folder / "specs/auth/spec.md").write_text(rename("Old", "New") + more)
    findings = veriplan.check(folder).changes[0].findings
    assert any(each.code == "no-shall" for each in findings) == blocks
