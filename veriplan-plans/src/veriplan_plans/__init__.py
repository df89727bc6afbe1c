"""How people write plans. Each subpackage is a plugin."""
