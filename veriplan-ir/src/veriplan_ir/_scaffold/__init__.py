"""The tests that requirements are owed, as pytest files."""
