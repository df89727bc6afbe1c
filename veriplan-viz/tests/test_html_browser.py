"""The HTML report in a real browser."""

import shutil

import pytest

import veriplan
from support import ROOT
from veriplan_viz._html import render

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def browser():
    api = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium on PATH")
    with api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def visit(browser, tmp_path):
    """Open a report. Any other request, any error and any breach of its policy fails the test."""
    file, surprises, pages = tmp_path / "report.html", [], []

    def open_report(target=ROOT / "examples/broken", **options):
        file.write_text(render(veriplan.check(target), veriplan.Style()), encoding="utf-8")
        page = browser.new_page(offline=True, **options)
        pages.append(page)
        page.set_default_timeout(10_000)
        page.on(
            "request",
            lambda sent: sent.url.partition("?")[0] == file.as_uri() or surprises.append(sent.url),
        )
        for event in ("console", "pageerror"):
            page.on(event, lambda what: surprises.append(str(what)))
        page.goto(file.as_uri())
        return page

    yield open_report
    for page in pages:
        page.close()
    assert surprises == []


def statuses(page):
    return page.locator(".replay .status").all_text_contents()


def test_tasks_light_up_as_the_keyboard_steps(visit):
    page = visit()
    assert statuses(page) == ["active", *["pending"] * 4]
    page.get_by_role("button", name="Last").click()
    assert statuses(page) == ["succeeded", "succeeded", "skipped", "active", "active"]
    assert page.get_by_role("button", name="Next").is_disabled()
    assert page.locator(".matters b").all_text_contents() == ["T2.1", "T2.2"]
    page.get_by_role("button", name="First").press("Enter")
    assert statuses(page) == ["pending"] * 5
    for key in ("ArrowRight", "ArrowRight", "ArrowRight", "ArrowRight", "ArrowLeft"):
        page.keyboard.press(key)
    assert statuses(page) == ["succeeded", "active", "pending", "pending", "pending"]
    assert page.locator(".moved .id").text_content() == "T1.2"
    assert page.locator(".replay [role=status]").text_content().startswith("Step 3: T1.2 starts")


def test_the_table_filters_by_text_and_verdict(visit):
    page = visit()
    rows = page.locator("tbody tr:visible")
    page.get_by_role("searchbox").fill("t1.2")
    assert rows.count() == 2
    page.get_by_role("combobox").select_option("violated")
    assert rows.count() == 0
    page.get_by_role("searchbox").fill("")
    assert "One deploy at a time" in rows.text_content()


def test_without_scripts_it_still_says_what_to_change(visit):
    page = visit(java_script_enabled=False)
    assert "2.2 Deploy the worker (needs: 1.2)" in page.locator(".fault .here").inner_text()
    assert page.locator(".remedy").is_visible()
    assert statuses(page)[-2:] == ["active", "active"]
    assert page.locator("button:visible, input:visible").count() == 0
    assert page.locator("#plans .edge.failure").text_content() == "if 1.2 fails"
    assert page.locator("#plans").get_by_label("ticked").count() == 1


def test_work_that_can_overlap_stands_side_by_side(visit, project):
    tasks = (
        "## 1. A [concurrent]\n- [ ] 1.1 a\n- [ ] 1.2 b\n"
        "## 2. B [after: none]\n- [ ] 2.1 c\n## 3. C\n- [ ] 3.1 d\n"
    )
    page = visit(project(tasks))
    a, b, _, _ = (each.bounding_box()["y"] for each in page.locator("#plans .task").all())
    first, second, third = page.locator("#plans .phase").all()
    assert a == b
    assert first.bounding_box()["y"] == second.bounding_box()["y"] < third.bounding_box()["y"]
    assert "after phase 2" in third.inner_text()


def test_it_is_dark_on_request_and_light_and_unfolded_on_paper(visit, project):
    project("- [ ] 1.1 a\n", name="one")
    page = visit(project("- [ ] 1.1 b\n", name="two"), color_scheme="dark")

    def dark():
        colour = page.evaluate("getComputedStyle(document.body).backgroundColor")
        return int(colour.removeprefix("rgb(").partition(",")[0]) < 128

    def unfolded():
        return page.locator("#plans .task").first.evaluate("task => task.checkVisibility()")

    assert (dark(), unfolded()) == (True, False)
    page.locator("#theme").click()
    assert not dark()
    page.locator("#theme").click()
    page.emulate_media(media="print")
    assert (dark(), unfolded()) == (False, True)


def test_hostile_text_stays_text_and_fits_a_phone(visit, project):
    text = "</script><script>console.log(1)</script><img src=x> \"'&amp; {{ 7 }} 日本語 🚀"
    tasks = f"## 1. Go {text} [concurrent]\n- [ ] 1.1 Do {text}\n- [ ] 1.2 {'w' * 300}\n"
    spec = (
        f"## ADDED Requirements\n### Requirement: Keep {text}\n"
        "AT MOST ONE of T1.1, T1.2 SHALL be active.\n"
    )
    page = visit(project(tasks, spec=spec), viewport={"width": 380, "height": 700})
    assert (page.locator("script").count(), page.locator("img").count()) == (1, 0)
    for selector in (".fault h3", ".heading", ".task .text", ".fault .source", "tbody th"):
        assert text in page.locator(selector).first.text_content()
    assert page.evaluate("document.documentElement.scrollWidth") <= 380


def test_the_filter_finds_an_id_or_a_path_and_outlives_back_and_reload(visit):
    page = visit()
    rows = page.locator("#requirements tbody tr:visible")
    for text in ("openspec/changes/rollout/specs/deploy/spec.md:23", "deploy::One deploy"):
        page.get_by_role("searchbox").fill(text)
        assert rows.count() == 1
    page.reload()
    rows.get_by_label("Link to this").click()
    assert page.url.endswith("#requirement-rollout-deploy-one-deploy-at-a-time")
    page.get_by_role("searchbox").fill("")
    page.go_back()
    assert (page.get_by_role("searchbox").input_value(), rows.count()) == ("deploy::One deploy", 1)


def test_on_a_phone_the_buttons_and_the_task_that_moved_are_on_screen_together(visit):
    page = visit(viewport={"width": 380, "height": 700})
    page.get_by_role("button", name="Last").click()
    top, task = (page.locator(each).bounding_box() for each in (".controls", ".moved"))
    assert task["y"] + task["height"] - top["y"] < 600


def test_a_project_opens_with_its_status_and_leads_to_each_change(visit, project):
    long = f"Call `{'a ' * 90}` and the end"
    project(f"- [ ] 1.1 Parent\n  - [ ] 1.1.1 {long}\n", "It SHALL work.", name="calm")
    spec = "## MODIFIED Requirements\n### Requirement: Gone\nIt SHALL go.\n"
    page = visit(project("- [ ] 1.1 b\n", spec=spec, name="refused"))
    assert page.locator("main section").first.get_attribute("id") == "status"
    assert page.locator("#status tbody a").all_text_contents() == ["refused", "calm"]
    page.locator("#status").get_by_role("link", name="calm").click()
    plan = page.locator("#change-calm")
    plan.locator(".group").wait_for()
    assert "Parent" in plan.locator(".group").inner_text()
    assert "`" not in plan.locator(".long summary").inner_text()
    plan.locator(".long summary").click()
    assert "and the end" in plan.locator(".long").inner_text()
