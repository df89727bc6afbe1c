"""A plan as versioned data, and the way back."""
