"""Reports for CI: a change's problems → the selection to tell → SARIF, annotations or a comment."""
