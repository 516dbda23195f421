"""Charts: of training runs, and of a reviewed game."""
