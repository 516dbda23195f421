"""Players, self-play games, game records and matches."""
