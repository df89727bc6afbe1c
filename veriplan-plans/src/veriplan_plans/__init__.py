"""How people write plans. Each subpackage is a plugin."""

import veriplan  # noqa: F401
