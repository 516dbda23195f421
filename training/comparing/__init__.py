"""Settings side by side, at equal time and over several seeds."""
