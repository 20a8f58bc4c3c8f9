"""How far a map can be trusted, and why it says what it says."""
