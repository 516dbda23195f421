"""The board in the browser. The page keeps the game, as SGF, and sends it with every request."""
