"""OpenSpec's layout: projects, schemas, deltas and `init`."""
