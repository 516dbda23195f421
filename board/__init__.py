"""The rules of Go, a `Game` class and Gymnasium environments."""

import gymnasium

from board.game import Game, IllegalMoveError
from board.player import Player, RandomPlayer
from board.position import BLACK, EMPTY, WHITE

__all__ = ["BLACK", "EMPTY", "WHITE", "Game", "IllegalMoveError", "Player", "RandomPlayer"]

gymnasium.register("Go-v0", entry_point="board.env:GoEnv", vector_entry_point="board.vector_env:GoVectorEnv")
