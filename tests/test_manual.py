"""The manual: the tutorial gives the output that it shows, and links lead somewhere."""

import os
import re
import runpy
import shutil
import subprocess
import sysconfig
from urllib.parse import unquote

import pytest

from support import ROOT

DOCS = ROOT / "docs"
FENCE = re.compile(r"^(`{3,}).*\n(?:.*\n)*?\1$", re.MULTILINE)
STEP = re.compile(
    r"(?:(Save as|Add to) `([^`]+)`:\n\n)?^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL
)


def steady(output, folder):
    """Put a placeholder for what differs from run to run."""
    output = output.replace(str(folder.resolve()), "<folder>")
    output = re.sub(r"\b[0-9a-f]{12,64}\b", "<digest>", output)
    output = re.sub(r"\b\d+\.\d+ ?s\b", "<time>", output)
    return re.sub(r" +\[100%\]", " [100%]", output)


def replay(session, folder):
    """Run the commands of a console block, and return the block as it should read."""
    path = sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"]
    environment = {key: value for key, value in os.environ.items() if not key.startswith("PYTEST")}
    environment |= {"PATH": path, "PYTHONUTF8": "1", "COLUMNS": "80"}
    # Other pytest plugins that happen to be installed would add output of their own.
    environment |= {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTEST_PLUGINS": "pytest_veriplan"}
    for name in ("AUTHOR_NAME", "AUTHOR_EMAIL", "COMMITTER_NAME", "COMMITTER_EMAIL"):
        environment[f"GIT_{name}"] = "reader"
    transcript, code = "", 0
    for command in re.findall(r"^\$ (.*)", session, re.MULTILINE):
        assert code == 0 or command == "echo $?", transcript
        ran = subprocess.run(
            ["sh", "-c", command.replace("$?", str(code))],
            cwd=folder,
            env=environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            timeout=120,
            check=False,
        )
        transcript += f"$ {command}\n{steady(ran.stdout, folder)}"
        code = ran.returncode
    assert code == 0, transcript
    return transcript


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("sh"), reason="needs a POSIX shell")
def test_the_tutorial_shows_real_output(tmp_path):
    steps = STEP.findall((DOCS / "tutorial.md").read_text(encoding="utf-8"))
    for verb, name, language, body in steps:
        if verb:
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            with (tmp_path / name).open("a" if verb == "Add to" else "w", encoding="utf-8") as file:
                file.write(body)
        else:
            assert language == "console", f"neither a file nor commands:\n{body}"
            assert replay(body, tmp_path) == body
    assert (tmp_path / "openspec/changes/publish/tasks.md").read_text().count("- [x]") == 2


def prose(page):
    return FENCE.sub("", page.read_text(encoding="utf-8"))


def links(page):
    """Yield the path and the anchor of each relative link."""
    for target in re.findall(r"\]\(([^)\s]+)\)", re.sub(r"`[^`\n]*`", "", prose(page))):
        if not re.match(r"[a-z]+:", target):
            path, _, anchor = unquote(target).partition("#")
            yield (page.parent / path).resolve() if path else page, anchor


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings}


def pages(root):
    for folder, children, names in os.walk(root):
        children[:] = [
            each for each in children if each[0] != "." and each not in ("node_modules", "build")
        ]
        yield from (root / folder / name for name in names if name.endswith(".md"))


def broken_links(root):
    return [
        (page.relative_to(root).as_posix(), path.name, anchor)
        for page in pages(root)
        for path, anchor in links(page)
        if not path.exists() or (anchor and path.suffix == ".md" and anchor not in anchors(path))
    ]


def test_the_api_page_is_up_to_date():
    script = runpy.run_path(str(DOCS / "generate_api.py"))
    written = script["PAGE"].read_text(encoding="utf-8")
    assert written == script["page"](), "run `python docs/generate_api.py`"


def test_every_relative_link_resolves():
    assert broken_links(ROOT) == []


def test_a_link_to_a_missing_page_or_heading_is_found(tmp_path):
    (tmp_path / "a.md").write_text("# A `b`\n[good](#a-b) [page](b.md) [heading](a.md#c)\n")
    assert broken_links(tmp_path) == [("a.md", "b.md", ""), ("a.md", "a.md", "c")]


def test_the_index_lists_every_page():
    index = DOCS / "README.md"
    assert set(DOCS.glob("*.md")) - {path for path, _ in links(index)} == {index}
