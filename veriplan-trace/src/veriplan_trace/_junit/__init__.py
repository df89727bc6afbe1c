"""From JUnit XML files to links: what a file says, and what its runner left out of it."""
