"""`veriplan diff`: sources → two versions → their differences → a comparison."""
