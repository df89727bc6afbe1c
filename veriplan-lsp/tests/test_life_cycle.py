"""What the protocol asks of a server before `initialize`, after `shutdown`, and at `exit`."""

import json
import re
import subprocess
import sys

import pytest

from support import spec_of, write_project

pytestmark = pytest.mark.slow

START = {"id": 1, "method": "initialize", "params": {"capabilities": {}, "processId": None}}
SHUTDOWN, EXIT = {"id": 2, "method": "shutdown"}, {"method": "exit"}


def talk(*messages):
    texts = [json.dumps({"jsonrpc": "2.0", **each}) for each in messages]
    sent = "".join(f"Content-Length: {len(text)}\r\n\r\n{text}" for text in texts).encode()
    command = [sys.executable, "-m", "veriplan", "lsp"]
    done = subprocess.run(command, input=sent, capture_output=True, check=False)
    answers = map(json.loads, re.split(rb"(?:Content-[^\r]*\r\n)+\r\n", done.stdout)[1:])
    return done.returncode, {each.get("id"): each for each in answers}


def test_an_exit_without_shutdown_is_a_failure():
    assert talk(START, EXIT)[0] == 1


def test_requests_are_served_only_between_initialize_and_shutdown(tmp_path):
    write_project(tmp_path, "## 1. Go\n- [ ] 1.1 Pack\n", spec_of("T1.1 SHALL ALWAYS run."))
    uri = (tmp_path / "openspec/changes/demo/tasks.md").as_uri()
    ask = {"method": "textDocument/documentSymbol", "params": {"textDocument": {"uri": uri}}}
    early, timely, late = (ask | {"id": number} for number in (7, 8, 9))
    code, answers = talk(early, START, START | {"id": 3}, timely, SHUTDOWN, late, EXIT)
    assert code == 0
    assert [answers[each]["error"]["code"] for each in (7, 3, 9)] == [-32002, -32600, -32600]
    task = answers[8]["result"][1]  # This client takes no tree.
    assert (task["name"], task["location"]["uri"]) == ("1.1 Pack", uri)
