"""Data flow: clashes, early reads and false preconditions."""
