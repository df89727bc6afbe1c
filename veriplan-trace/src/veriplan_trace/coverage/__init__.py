"""`veriplan coverage`: which requirements have evidence, and a ratchet on that."""
