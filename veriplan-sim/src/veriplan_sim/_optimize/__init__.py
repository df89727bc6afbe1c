"""`veriplan optimize`: waits that others imply, or that nothing needs."""
