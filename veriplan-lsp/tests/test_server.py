"""The server, through a real client. One process serves every test, each in its own project."""

import asyncio
import sys

import pytest
import pytest_asyncio
from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pytest_lsp import ClientServerConfig, client_capabilities

from support import spec_of, write_project

pytestmark = [pytest.mark.slow, pytest.mark.asyncio(loop_scope="module")]

TASKS = "## 1. Go [concurrent]\n- [ ] 1.1 Back up the database\n- [ ] 1.2 Migrate the schema\n"
ORDER = "T1.1 SHALL complete BEFORE T1.2."


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def client(tmp_path_factory):
    client = await ClientServerConfig([sys.executable, "-m", "veriplan", "lsp", "--stdio"]).start()
    folders = [types.WorkspaceFolder(tmp_path_factory.mktemp(n).as_uri(), n) for n in "ab"]
    able = client_capabilities("visual-studio-code")
    able.workspace.did_change_watched_files = None
    await client.initialize_session(types.InitializeParams(able, workspace_folders=folders))
    yield client
    await client.shutdown_session()
    await client.stop()


class File:
    def __init__(self, client, path):
        self.client, self.path, self.uri = client, path, path.as_uri()
        self.id = types.TextDocumentIdentifier(self.uri)
        self.text = path.read_text("utf-8") if path.exists() else ""
        self.opened = False

    async def type(self, text=None):
        """Put a text in the buffer, and wait for its diagnostics."""
        self.text = self.text if text is None else text
        self.client.diagnostics.pop(self.uri, None)
        if self.opened:
            change = types.TextDocumentContentChangeWholeDocument(self.text)
            versioned = types.VersionedTextDocumentIdentifier(2, self.uri)
            self.client.text_document_did_change(
                types.DidChangeTextDocumentParams(versioned, [change])
            )
        else:
            item = types.TextDocumentItem(self.uri, "markdown", 1, self.text)
            self.client.text_document_did_open(types.DidOpenTextDocumentParams(item))
        self.opened = True
        await until(lambda: self.uri in self.client.diagnostics)

    async def close(self):
        self.client.text_document_did_close(types.DidCloseTextDocumentParams(self.id))

    @property
    def shown(self):
        return self.client.diagnostics.get(self.uri, ())

    @property
    def errors(self):
        return [each.code for each in self.shown if each.severity == 1]

    def at(self, needle):
        lines = self.text[: self.text.index(needle)].split("\n")
        return types.Position(len(lines) - 1, len(lines[-1].encode("utf-16-le")) // 2)

    def edited(self, edit):
        lines = [line.encode("utf-16-le") for line in self.text.split("\n")]
        edits = {each.text_document.uri: each.edits for each in edit.document_changes}
        for each in sorted(edits.get(self.uri, ()), key=lambda e: e.range.start)[::-1]:
            start, end, line = each.range.start, each.range.end, lines[each.range.start.line]
            new = each.new_text.encode("utf-16-le")
            lines[start.line] = line[: start.character * 2] + new + line[end.character * 2 :]
        return "\n".join(line.decode("utf-16-le") for line in lines)

    async def actions(self, needle):
        span = types.Range(self.at(needle), self.at(needle))
        params = types.CodeActionParams(self.id, span, types.CodeActionContext([]))
        return await self.client.text_document_code_action_async(params)

    async def offers(self, needle):
        params = types.CompletionParams(self.id, self.at(needle))
        return {e.label: e.detail for e in await self.client.text_document_completion_async(params)}


async def until(condition):
    for _ in range(2000):
        if condition():
            return
        await asyncio.sleep(0.005)
    pytest.fail("the server did not answer")


@pytest_asyncio.fixture(loop_scope="module")
async def change(client, tmp_path):
    files = []

    def write(tasks, *rules):
        write_project(tmp_path, tasks, spec_of(*rules), "demo")
        files.extend(File(client, next(tmp_path.rglob(name))) for name in ("tasks.md", "spec.md"))
        return files

    yield write
    for file in files:
        if file.opened:
            await file.close()


async def test_a_violation_shows_in_a_closed_file_and_its_fix_clears_it(change):
    tasks, spec = change(TASKS, f"🚀 移行です。{ORDER}")
    await tasks.type()
    await until(lambda: spec.errors == ["violated"])
    assert [e.range.start for e in spec.shown if e.code == "violated"] == [spec.at("T1.1")]
    (action,) = await spec.actions("T1.1")
    assert action.is_preferred
    await tasks.type(tasks.edited(action.edit))
    await until(lambda: not spec.errors)
    assert tasks.path.read_text() == TASKS


async def test_hover_definition_references_and_symbols(client, change):
    tasks, spec = change(TASKS, f"🚀🚀🚀🚀 Go. {ORDER}")
    here = spec.at("1.2")
    hover = await client.text_document_hover_async(types.HoverParams(spec.id, here))
    for part in ("T1.2: Migrate the schema", "Phase 1: Go", "Verdict: violated", "Read as: "):
        assert part in hover.contents.value
    (home,) = await client.text_document_definition_async(types.DefinitionParams(spec.id, here))
    assert (home.uri, home.range.start) == (tasks.uri, tasks.at("1.2"))
    params = types.ReferenceParams(types.ReferenceContext(False), tasks.id, tasks.at("1.2"))
    assert [e.range.start for e in await client.text_document_references_async(params)] == [here]
    (phase,) = await client.text_document_document_symbol_async(
        types.DocumentSymbolParams(tasks.id)
    )
    assert [each.name[:3] for each in phase.children] == ["1.1", "1.2"]


async def test_completion_follows_the_place(change):
    tasks, spec = change(TASKS + "- [ ] 1.3 Tell (needs: ; ta)\n", ORDER)
    assert await tasks.offers("; ta") == {
        "1.1": "Back up the database",
        "1.2": "Migrate the schema",
    }
    assert "takes:" in await tasks.offers(")")
    assert "concurrent" in await tasks.offers("concurrent")
    assert not await tasks.offers("Back")
    assert {"T1.3", "BEFORE"} <= set(await spec.offers("1.1"))


async def test_the_notes_on_failure_are_offered_and_described(client, change):
    text = "# Go [stop-on-failure]\n## 1. Do\n- [ ] 1.1 Ship (stop-on-f)\n"
    tasks, _ = change(text + "## 2. Undo [on-failure: 1]\n- [ ] 2.1 Mend\n", ORDER)
    assert "stop-on-failure" in await tasks.offers(")")
    assert {"always", "unless:"} <= set(await tasks.offers("on-failure: "))
    assert {"1", "1.1"} <= set(await tasks.offers("1]"))
    hover = await client.text_document_hover_async(types.HoverParams(tasks.id, tasks.at("2.1")))
    assert "A handler" in hover.contents.value


async def test_rename_edits_every_file_or_refuses(client, change):
    tasks, spec = change(TASKS, f"😀 Go. {ORDER}")
    edit = await client.text_document_rename_async(
        types.RenameParams(spec.id, spec.at("1.1"), "1.7")
    )
    for file in (tasks, spec):
        assert file.edited(edit) == file.text.replace("1.1", "1.7")
    with pytest.raises(JsonRpcException, match="already in use"):
        await client.text_document_rename_async(types.RenameParams(spec.id, spec.at("1.1"), "1.2"))


async def test_an_edit_names_the_version_that_it_was_computed_from(client, change):
    tasks, spec = change(TASKS, ORDER)
    await tasks.type()
    await tasks.type(f"{TASKS}\n")
    edit = await client.text_document_rename_async(
        types.RenameParams(spec.id, spec.at("1.1"), "1.7")
    )
    versions = {
        each.text_document.uri: each.text_document.version for each in edit.document_changes
    }
    assert versions == {tasks.uri: 2, spec.uri: None}


async def test_a_plain_plan_gets_one_error_and_offers_of_tasks(change):
    tasks, spec = change(TASKS, "The schema migration SHALL be quick.", *["It SHALL work."] * 5)
    await tasks.type()
    await spec.type()
    assert [*tasks.errors, *spec.errors] == ["plain-plan"]
    (offer,) = await spec.actions("SHALL be quick")
    assert not offer.is_preferred
    assert "The schema migration (T1.2) SHALL" in spec.edited(offer.edit)


async def test_files_that_are_new_deleted_half_typed_or_outside(client, change, tmp_path):
    tasks, spec = change(TASKS, ORDER)
    new = File(client, spec.path.parents[1] / "other" / "spec.md")
    await new.type(spec_of("T9.9 SHALL complete BEFORE T1.2."))
    assert "unknown-task" in new.errors
    for end in range(0, len(text := new.text), 23):
        await new.type(text[:end])
        assert all(each.code for each in new.shown)
    tasks.path.unlink()
    deleted = types.FileEvent(tasks.uri, types.FileChangeType.Deleted)
    client.workspace_did_change_watched_files(types.DidChangeWatchedFilesParams([deleted]))
    await until(lambda: "unreadable-input" in new.errors)
    await new.close()
    await until(lambda: not new.shown and not spec.shown)
    outside = File(client, tmp_path / "README.md")
    await outside.type(ORDER)
    assert not outside.shown
    assert not await outside.offers("1.1")


async def test_each_project_has_its_own_settings_and_prose_advice(client, change, tmp_path):
    _, spec = change(TASKS, ORDER, "T1.1 SHALL probably save " + "many " * 40 + "rows.")
    (tmp_path / "openspec/veriplan.yaml").write_text("checker: absent\n")
    await spec.type()
    assert "violated" in spec.errors
    assert any(each.code.startswith("prose") for each in spec.shown)
    write_project(other := tmp_path / "other", TASKS, spec_of(ORDER), "demo")
    (other / "openspec/veriplan.yaml").write_text("profile: loose\n")
    second = File(client, next(other.rglob("tasks.md")))
    await second.type()
    settings = File(client, other / "openspec/veriplan.yaml")
    await until(lambda: settings.errors == ["unreadable-input"])
    await second.close()
    await until(lambda: not settings.errors)
    assert "violated" in spec.errors


def put(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, "utf-8")
    return path


def codes(file):
    return {each.code for each in file.shown}


async def test_several_task_files_are_one_plan(client, tmp_path):
    artifact = "{id: tasks, generates: '**/tasks.md'}"
    put(tmp_path / "openspec/schemas/split/schema.yaml", f"artifacts: [{artifact}]\n")
    folder = tmp_path / "openspec/changes/demo"
    put(folder / ".openspec.yaml", "schema: split\n")
    texts = {
        "api/tasks.md": "## 1. Build\n- [ ] 1.1 Compile\n",
        "web 画面/tasks.md": (
            "## 2. Ship [concurrent]\n- [ ] 2.1 出荷（needs: 1.1）\n- [ ] 2.2 Tell\n- [ ] Rest\n"
        ),
        "specs/core/spec.md": spec_of(
            "T1.1 SHALL succeed BEFORE T2.1.", "T2.1 SHALL succeed BEFORE T2.2."
        ),
    }
    files = api, web, spec = [File(client, put(folder / name, texts[name])) for name in texts]
    await web.type()
    await until(lambda: (web.errors, spec.errors) == (["missing-task-id"], ["violated"]))

    assert await web.offers("1.1") == {"1.1": "Compile", "2.2": "Tell"}
    hover = await client.text_document_hover_async(types.HoverParams(web.id, web.at("1.1")))
    assert hover.contents.value.startswith("T1.1: Compile\nPhase 1: Build")
    edit = await client.text_document_rename_async(types.RenameParams(api.id, api.at("1.1"), "1.5"))
    assert [each.edited(edit) for each in files] == [e.text.replace("1.1", "1.5") for e in files]
    (order,) = await spec.actions("T2.1 SHALL")
    assert [each.text_document.uri for each in order.edit.document_changes] == [web.uri]
    assert "2.2 Tell (needs: 2.1)" in web.edited(order.edit)
    (number,) = await web.actions("Rest")
    assert "2.3 Rest" in web.edited(number.edit)
    assert not await api.actions("Compile")
    await web.close()


async def test_a_standing_spec_shows_hidden_requirements_and_no_history(client, tmp_path):
    body = f"### Requirement: Old\n{ORDER}\n#### Scenario: One\n- **WHEN** a\n- **THEN** b\n"
    spec = File(client, put(tmp_path / "openspec/specs/a/spec.md", f"## Requirements\n{body}"))
    other = File(client, put(tmp_path / "openspec/specs/b/spec.md", f"## Purpose\n{body}"))
    misnamed = File(client, put(tmp_path / "openspec/specs/c/notes.md", f"## Requirements\n{body}"))
    await spec.type()
    assert [*spec.shown, *misnamed.shown] == []
    await misnamed.type()
    assert codes(misnamed) == {"hidden-requirement"}
    await misnamed.close()
    await spec.type(f"## ADDED Requirements\n{body}")
    await until(lambda: codes(spec) == {"hidden-requirement"})  # The close is answered first.
    assert not other.shown
    outline = await client.text_document_document_symbol_async(types.DocumentSymbolParams(other.id))
    assert [each.name for each in outline] == ["Old"]
    await spec.close()


async def test_warnings_across_changes_follow_the_other_files(client, change, tmp_path):
    modified = f"## MODIFIED Requirements\n### Requirement: Order\n{ORDER}\n"
    _, spec = change(TASKS)
    await spec.type(modified)
    assert "dangling-delta" in codes(spec)
    standing = f"## Requirements\n### Requirement: Order\n{ORDER}\n#### Scenario: One\n"
    put(tmp_path / "openspec/specs/core/spec.md", standing)
    rival = put(tmp_path / "openspec/changes/rival/specs/core/spec.md", f"{modified}More.\n")
    created = types.FileEvent(rival.as_uri(), types.FileChangeType.Created)
    client.workspace_did_change_watched_files(types.DidChangeWatchedFilesParams([created]))
    await until(lambda: {"change-overlap", "scenario-dropped"} <= codes(spec))
    assert "dangling-delta" not in codes(spec)


async def test_an_archived_change_has_an_outline_and_no_diagnostics(client, tmp_path):
    tasks = File(client, put(tmp_path / "openspec/changes/archive/old/tasks.md", TASKS))
    await tasks.type()
    assert not tasks.shown
    outline = await client.text_document_document_symbol_async(types.DocumentSymbolParams(tasks.id))
    assert [each.name for each in outline] == ["1. Go"]
    await tasks.close()


async def test_a_plain_plan_hides_no_blocker(change, tmp_path):
    _, spec = change(TASKS, "It SHALL work.")
    put(tmp_path / "openspec/veriplan.yaml", "severity: {plain-plan: info}\n")
    await spec.type()
    assert "ungrounded-requirement" in spec.errors


async def test_a_fault_that_two_changes_share_stays_until_both_close(client, change, tmp_path):
    tasks, _ = change(TASKS, ORDER)
    second = File(client, put(tmp_path / "openspec/changes/second/tasks.md", TASKS))
    settings = File(client, put(tmp_path / "openspec/veriplan.yaml", "\nprofile: loose\n"))
    for file in (tasks, second, settings):
        await file.type()
    assert [(each.code, each.range.start.line) for each in settings.shown] == [
        ("unreadable-input", 1)
    ]
    client.diagnostics.pop(settings.uri)
    await second.close()
    await until(lambda: settings.errors == ["unreadable-input"])
    await settings.close()


async def test_a_requirement_shows_its_tests_and_leads_to_them_and_back(client, change, tmp_path):
    _, spec = change(TASKS, "The app SHALL greet its user.")
    source = tmp_path / "test_app.py"
    source.write_text("import os\n# req: Rule 1\ndef test_greets():\n    assert os.sep\n")
    title, test = spec.at("Rule 1"), File(client, source)

    async def hover(file, place):
        found = await client.text_document_hover_async(types.HoverParams(file.id, place))
        return found and found.contents.value

    async def goes_to(file, place):
        (found,) = await client.text_document_definition_async(
            types.DefinitionParams(file.id, place)
        )
        return found.uri, found.range.start.line

    assert "not-run: test_app.py::test_greets" in await hover(spec, title)
    command = sys.executable, "-m", "pytest", "--veriplan"
    await (await asyncio.create_subprocess_exec(*command, cwd=tmp_path)).wait()
    assert "passed: test_app.py::test_greets" in await hover(spec, title)
    assert await goes_to(spec, title) == (test.uri, 2)
    assert await goes_to(test, test.at("assert")) == (spec.uri, title.line)
    assert "Requirement: core::Rule 1" in await hover(test, test.at("assert"))
    assert await hover(test, test.at("import")) is None
