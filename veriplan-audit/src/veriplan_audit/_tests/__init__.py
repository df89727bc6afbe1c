"""What the tests of a project are, and what a run of them showed."""
