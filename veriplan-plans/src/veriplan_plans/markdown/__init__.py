"""Tasks and requirements, from Markdown."""
