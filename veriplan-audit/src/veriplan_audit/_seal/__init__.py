"""Recording what the work is held to, and noticing when that is weakened."""
