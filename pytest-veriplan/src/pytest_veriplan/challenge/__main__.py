"""Started by `veriplan challenge`, with the number of a socket on which it takes requests."""

from __future__ import annotations

import signal
import sys
from multiprocessing.connection import Connection
from pathlib import Path

from pytest_veriplan.challenge._child import protect
from pytest_veriplan.challenge._imports import Importer
from pytest_veriplan.challenge._server import Server


def main() -> int:
    parent = Connection(int(sys.argv.pop()))
    setup = parent.recv()
    importer = Importer(Path(setup["original"]), Path(setup["copy"]))
    sys.path[:] = map(importer.moved, sys.path)
    sys.meta_path.insert(0, importer)
    protect([Path(each) for each in setup["protected"]], Path(setup["scratch"]))
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that a child is ended too.
    return Server(parent, importer, setup).serve()


if __name__ == "__main__":
    sys.exit(main())
