"""The seven checks, and the profiles that rate them."""
