"""Reports for others hold no absolute path and no value of the environment."""

import pytest

import veriplan
from veriplan import Finding, Location, Style, hookimpl
from veriplan_trace.redaction import Redactor

TASKS = "## 1. Work\n- [ ] 1.1 Build\n- [ ] 1.2 Ship\n"
ORDER = "T1.1 SHALL complete BEFORE T1.2."
TOKEN = "tok3n9f8e7d6c"


@pytest.mark.parametrize("verbose", [False, True])
@pytest.mark.parametrize("form", ["markdown", "sarif", "github", "html"])
def test_nothing_of_the_machine_is_in_a_report(
    check, tmp_path, tmp_path_factory, monkeypatch, form, verbose
):
    monkeypatch.setenv("DEPLOY", TOKEN)
    outside = tmp_path_factory.mktemp("outside")
    junit = outside / "results.xml"
    junit.write_text(
        f'<testsuite><testcase classname="{outside}/login.js" name="{TOKEN} [req: Rule 2]">'
        '<failure/></testcase><testcase name="[req: Nothing]"/></testsuite>'
    )

    class Leaky:
        @hookimpl
        def veriplan_check(self):
            place = Location(str(tmp_path / "notes.md"))
            yield Finding("leak", "warning", f"see {tmp_path}", place, f"Set it to {TOKEN}.")

        @hookimpl
        def veriplan_model_check(self):
            raise OSError(2, f"refused {TOKEN}", str(outside / "my files" / "tool.cfg"))

    change = check(TASKS, ORDER, "It SHALL log in.", junit=[junit], plugins=[Leaky()])
    text = veriplan.render(veriplan.Report((change,)), form, Style(verbose))
    for private in (TOKEN, outside.name, tmp_path.parent.name, "my files"):
        assert private not in text
    for useful in ("$DEPLOY", "tool.cfg", "results.xml", "login.js", "notes.md"):
        assert useful in text


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("cannot open /srv/app/key.pem.", "cannot open …/key.pem."),
        ("at file:///srv/app/a.js:3", "at …/a.js:3"),
        (r"no 'C:\\Users\\me\\a.txt'", "no '…/a.txt'"),
        (r"no \\host\share\a.txt", "no …/a.txt"),
        ("in {root}/src/a.py", "in src/a.py"),
        ("the password is hunter", "the password is $DB_PASSWORD"),
        ("GET /api/users is slow", None),
        ("see https://example.org/a/b, and/or ../x/y, 1 / 2", None),
        ("run veriplan again", None),
    ],
)
def test_what_is_redacted(check, tmp_path, monkeypatch, text, shown):
    monkeypatch.setenv("DB_PASSWORD", "hunter")
    monkeypatch.setenv("GITHUB_JOB", "veriplan")
    redact = Redactor(check(TASKS, "It SHALL serve /api/users.").plan.change)
    assert redact(text.format(root=tmp_path)) == (shown or text)
