"""Give every requirement of an OpenSpec plan a verdict, with evidence.

    report = veriplan.check("path/to/project")

The public API is what this module exports, and the modules whose names have no underscore.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from veriplan._version import __version__ as __version__

if TYPE_CHECKING:
    from veriplan._api import *  # noqa: F403
else:

    def __getattr__(name):
        """Load the API when it is first used, so that `import veriplan` costs nothing."""
        api = vars(import_module("veriplan._api"))
        if name == "__all__":
            return ["__version__", *(each for each in api if not each.startswith("_"))]
        if name.startswith("_") or name not in api:
            raise AttributeError(f"module 'veriplan' has no attribute {name!r}")
        return globals().setdefault(name, api[name])

    def __dir__():
        return sorted({*__getattr__("__all__"), *globals()})
