"""A GTP engine: `protocol` parses, `session` holds the game, and the other modules hold the commands."""
