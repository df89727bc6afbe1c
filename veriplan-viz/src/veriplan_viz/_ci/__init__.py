"""Reports for CI: a change's problems → a selection of them → SARIF, annotations or a comment."""
