"""SARIF, annotations and the comment, each read back as GitHub would read it."""

import gzip
import html
import json
import re
from dataclasses import replace
from urllib.parse import unquote

import cmarkgfm
import jsonschema
import pytest
from cmarkgfm.cmark import Options
from hypothesis import given, settings
from hypothesis import strategies as st

import veriplan
from support import spec_of, verifier, write_project
from veriplan import Finding, Location, Report, Style

TASKS = "## 1. Deploy [concurrent]\n- [ ] 1.1 API\n- [ ] 1.2 Worker\n"
BROKEN = "AT MOST ONE of T1.1, T1.2 SHALL be active."
SOUND = "T1.1 SHALL run CONCURRENTLY WITH T1.2."
ODD = "::error::a %0A 5% | <script> `b` @team #1 [link](1) {0} \\ ##[error] :x: $a$ 日本"
PLUGINS = veriplan.Plugins()


@pytest.fixture(autouse=True)
def _outside_a_workflow(monkeypatch):
    for name in ("WORKSPACE", "SERVER_URL", "REPOSITORY", "SHA"):
        monkeypatch.delenv(f"GITHUB_{name}", raising=False)


def report_of(*rules, tasks=TASKS, findings=None, **options):
    change = verifier(tasks, *rules, **options).report()
    return Report((change if findings is None else replace(change, findings=tuple(findings)),))


def render(report, form, verbose=False):
    return veriplan.render(report, form, Style(verbose=verbose), PLUGINS)


def sarif(report, verbose=False):
    return json.loads(render(report, "sarif", verbose))["runs"][0]


def annotations(report, verbose=False):
    *commands, summary = render(report, "github", verbose).splitlines()
    assert summary.startswith("veriplan: ")
    found = []
    for line in commands:
        before, head, message = line.split("::", 2)
        assert not before
        level, pairs = head.split(" ", 1)
        properties = dict(map(unquote, each.split("=", 1)) for each in pairs.split(","))
        found.append({"level": level, "message": unquote(message), **properties})
    return found


def page(report):
    markdown = render(report, "markdown")
    return cmarkgfm.github_flavored_markdown_to_html(markdown, Options.CMARK_OPT_UNSAFE)


def where(location):
    place = location["physicalLocation"]
    return place["artifactLocation"]["uri"], place["region"]["startLine"]


@pytest.fixture
def validate(node_modules):
    path = node_modules / "@microsoft/jest-sarif/lib/schemas/sarif-2.1.0-rtm.5.json"
    schema = json.loads(path.read_text(encoding="utf-8"))
    return jsonschema.validators.validator_for(schema)(schema).validate


def test_sarif_meets_the_oasis_schema(validate):
    odd = [Finding("odd", "info", ODD), Finding("odd", "warning", "", Location("a b", 0, 0))]
    for report in (Report(()), report_of(BROKEN, "T1.9 SHALL run."), report_of(findings=odd)):
        log = json.loads(render(report, "sarif"))
        validate(log)
    log["runs"][0]["results"][0]["level"] = "blocker"
    with pytest.raises(jsonschema.ValidationError):
        validate(log)


@pytest.mark.parametrize("marker", ["folder", "worktree", "workspace"])
def test_a_violation_has_its_cause_and_fix_from_the_repository_root(tmp_path, monkeypatch, marker):
    if marker == "folder":
        (tmp_path / ".git").mkdir()
    elif marker == "worktree":
        (tmp_path / ".git").write_text("gitdir: elsewhere")
    else:
        monkeypatch.setenv("GITHUB_WORKSPACE", str(tmp_path))
    write_project(tmp_path / "my app, é", TASKS, spec_of(BROKEN), "demo")
    report = veriplan.check(tmp_path / "my app, é", profile="lax")
    result = sarif(report)["results"][0]
    tasks = "my%20app%2C%20%C3%A9/openspec/changes/demo/tasks.md"
    assert (result["ruleId"], result["level"]) == ("violated", "error")
    assert list(map(where, result["relatedLocations"])) == [(tasks, 1), (tasks, 3)]
    assert "Fix: [add (after: 1.1) to T1.2](2)" in result["message"]["text"]
    steps = result["codeFlows"][0]["threadFlows"][0]["locations"]
    assert {where(step["location"]) for step in steps} == {(tasks, 2), (tasks, 3)}
    first = annotations(report)[0]
    lines = (tmp_path / first["file"]).read_text(encoding="utf-8").splitlines()
    assert lines[int(first["line"]) - 1] == BROKEN
    monkeypatch.setenv("GITHUB_SERVER_URL", "https://example.test")
    monkeypatch.setenv("GITHUB_REPOSITORY", "o/r")
    monkeypatch.setenv("GITHUB_SHA", "abc")
    assert f'href="https://example.test/o/r/blob/abc/{tasks}?plain=1#L3"' in page(report)


@pytest.mark.parametrize(
    ("rule", "options", "errors"),
    [
        (SOUND, {}, []),
        (BROKEN, {}, ["violated"]),
        (BROKEN.replace("SHALL", "SHOULD"), {}, []),
        ("T1.1 SHALL complete BEFORE T1.9.", {}, ["unknown-task"]),
        (BROKEN, {"max_states": 1, "checker": "bfs"}, ["unchecked"]),
        ("The API SHALL be fast.", {}, []),
        ("The API SHALL be fast.", {"require_tests": True}, ["needs-test"]),
        (SOUND, {"checker": "absent"}, ["checker-missing"]),
        (SOUND, {"checker": "absent", "findings": []}, ["check-failed"]),
    ],
)
def test_there_are_errors_exactly_when_the_check_fails(rule, options, errors):
    report = report_of(rule, **options)
    assert bool(report.exit_code) == bool(errors)
    results = sarif(report)["results"]
    assert [each["ruleId"] for each in results if each["level"] == "error"] == errors
    assert all(each["locations"] for each in results)
    assert sum(each["level"] == "error" for each in annotations(report)) == len(errors)
    assert render(report, "markdown").count("\n- ✗ ") == len(errors)


def test_an_alert_keeps_its_fingerprint_when_its_line_moves():
    def violation(*rules):
        return sarif(report_of(*rules))["results"][0]

    first, moved = violation(BROKEN), violation(f"Some words.\n\n{BROKEN}")
    other = violation("T1.1 SHALL complete BEFORE T1.2.")
    assert first["locations"] != moved["locations"]
    assert first["partialFingerprints"] == moved["partialFingerprints"]
    assert first["partialFingerprints"] != other["partialFingerprints"]


@settings(max_examples=60)
@given(st.lists(st.sampled_from([*ODD.split(), *" \n\r*_~&!<`", "www.a.org", "a@b.org", "&lt;"])))
def test_text_stays_text(parts):
    text = f"a{''.join(parts[:30])}z"
    shown = veriplan.printable(text)
    report = report_of(SOUND, findings=[Finding("odd", "blocker", text)])
    assert [each["message"] for each in annotations(report)] == [shown]

    message = sarif(report)["results"][0]["message"]["text"].format()
    assert not re.search(r"[][]", re.sub(r"\\.", "", message))
    assert re.sub(r"\\(.)", r"\1", message) == f"{shown}."

    item = re.search("<li>✗ (.*) \\(odd\\)</li>", page(report))[1]
    assert html.unescape(re.sub("</?code>|`", "", item)) == shown.replace("`", "")
    assert not re.search(r"[<@$]|#\d|:x:", re.sub("<code>.*?</code>", "", item))


def test_a_cut_keeps_the_worst_and_says_what_went():
    noise = [Finding("noise", "warning", f"n{n}", Location("a.md", n + 1)) for n in range(5001)]
    report = report_of(*[BROKEN] * 12, findings=noise)
    run = sarif(report)
    assert len(run["results"]) == 5000
    assert {each["ruleId"] for each in run["results"][:12]} == {"violated"}
    notice = run["invocations"][0]["toolExecutionNotifications"][0]
    assert "13 warnings" in notice["message"]["text"]

    found = annotations(report, verbose=True)
    assert sorted(each["level"] for each in found) == ["error"] * 10 + ["warning"] * 10
    assert "3 errors, 4,991 warnings" in found[-1]["message"]

    comment = render(report, "markdown", verbose=True)
    assert len(comment.encode()) <= 65_536
    assert comment.count(" is violated") == 12
    assert f"Not shown: {5001 - comment.count('(noise)'):,} warnings" in comment


def test_long_texts_keep_to_the_limits():
    long = "😀" * 700
    findings = [Finding(f"c{n}", "blocker", long, fix=f"{long}\n" * 12) for n in range(150)]
    report = report_of(SOUND, findings=findings)
    log = render(report, "sarif")
    assert len(gzip.compress(log.encode(), compresslevel=0)) < 10_000_000
    assert "Not shown" in log
    assert max(len(each["message"].encode("utf-16-le")) for each in annotations(report)) <= 8192
    assert len(render(report, "markdown").encode()) <= 65_536


def test_a_plain_plan_gets_one_explanation():
    report = report_of(*["The API SHALL be fast."] * 9, profile="strict")
    assert [each["ruleId"] for each in sarif(report)["results"]] == ["plain-plan"]
    assert len(sarif(report, verbose=True)["results"]) > 9
    error, notice = annotations(report)
    assert "--lax" in error["message"]
    assert "Left out" in notice["message"]
    assert "BLOCKED" in page(report)


def test_tasks_without_ids_are_counted_in_one_result():
    report = report_of(SOUND, tasks=TASKS + "- [ ] Tidy up\n" * 5)
    result = sarif(report)["results"][0]
    assert result["message"]["text"].startswith("5 tasks have no id")
    for verbose, count in ((False, 1), (True, 5)):
        codes = [each["ruleId"] for each in sarif(report, verbose)["results"]]
        assert codes.count("missing-task-id") == count


@pytest.mark.slow
def test_a_real_project_gives_a_short_report(shared, validate):
    report = veriplan.check(shared / "corpus" / "openspec-cli")
    validate(json.loads(render(report, "sarif")))
    assert 0 < len(sarif(report)["results"]) < len(report.findings) / 4
    assert len(render(report, "markdown").splitlines()) < 60


def test_a_comment_keeps_code_spans():
    finding = Finding("odd", "blocker", "write `- [ ] 1.1 <a>`, not a`b`")
    assert "write <code>- [ ] 1.1 &lt;a&gt;</code>, not a`b`" in page(report_of(findings=[finding]))


@pytest.mark.slow
def test_warnings_across_changes_reach_every_report_until_baselined(project, cli):
    delta = "## MODIFIED Requirements\n### Requirement: Order\nIt SHALL be {}.\n"
    project(TASKS, spec=delta.format("quick") + "### Requirement: Lost\nIt SHALL go.\n")
    standing = project(TASKS, spec=delta.format("slow"), name="rival") / "openspec/specs/core"
    standing.mkdir(parents=True)
    (standing / "spec.md").write_text(
        f"## Requirements\n### Requirement: Order\n{BROKEN}\n#### Scenario: One\n- Go\n"
    )
    codes = {"change-overlap", "dangling-delta", "scenario-dropped"}
    cli("check", "--all", "--write-baseline", "known.json")
    for form in ("html", "sarif", "github", "markdown"):
        whole = cli("check", "--all", "--format", form).out
        assert {code for code in codes if code in whole} == codes
        assert "incomplete-scenario" not in whole
        rest = cli("check", "--all", "--format", form, "--baseline", "known.json")
        assert (rest.code, [code for code in codes if code in rest.out]) == (0, [])
        assert re.search(r"baseline: \d+ known findings set aside", rest.out)
        assert "baseline" not in whole
    page = cli("check", "--all", "--format", "html").out
    assert "<h1>2 changes and standing specs" in page
    assert 'data-verdict="history"' in page
