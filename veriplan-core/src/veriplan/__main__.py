"""The `veriplan` process, and `python -m veriplan`."""

import gc
import io
import sys

from veriplan._version import __version__


def run() -> None:
    """Be the whole process."""
    if sys.argv[1:] in (["--version"], ["-V"]):  # It needs no plugin, so none is loaded.
        print(f"veriplan {__version__}")
        return
    # A plan is many small objects with no cycles, which the collector would only scan in vain.
    gc.set_threshold(200_000, 50, 1000)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
    from veriplan.cli import main  # noqa: PLC0415

    code = main()
    gc.freeze()  # Else Python would scan them all again as it exits.
    sys.exit(code)


if __name__ == "__main__":
    run()
