"""Drives the analysis command named on the command line through KaTrain's own engine and game nodes."""

import os
import sys
import time
from pathlib import Path

os.environ |= {"KIVY_NO_ARGS": "1", "KIVY_NO_CONSOLELOG": "1", "KIVY_HOME": str(Path.cwd())}

from katrain.core.constants import OUTPUT_ERROR
from katrain.core.engine import KataGoEngine
from katrain.core.game_node import GameNode
from pysgf import Move


class Window:
    def __init__(self):
        self.errors = []

    def log(self, message, level):
        if level == OUTPUT_ERROR:
            self.errors.append(message)


def wait_for(condition):
    while not condition():
        assert not window.errors, window.errors
        time.sleep(0.02)


window, settings = Window(), {"max_visits": 50, "max_time": 8.0, "wide_root_noise": 0.04, "_enable_ownership": True}
engine = KataGoEngine(window, settings | {"altcommand": sys.argv[1], "allow_recovery": False})
nodes = [GameNode(properties={"SZ": 9, "KM": 0.5, "RU": "japanese", "AB": ["cc", "gg", "cg", "gc"]})]
for player, vertex in (("W", "E5"), ("B", "E3"), ("W", "pass")):
    nodes.append(nodes[-1].play(Move.from_gtp(vertex, player)))
for node in nodes:
    node.analyze(engine)
wait_for(lambda: all(node.analysis_complete for node in nodes))
assert all(node.winrate > 0.5 and node.score > 0 and node.candidate_moves and node.policy_ranking for node in nodes)
assert len(nodes[1].ownership) == 81

nodes[1].analyze(engine, ponder=True, time_limit=False)
wait_for(lambda: nodes[1].root_visits > 500)
engine.stop_pondering()
wait_for(engine.is_idle)
engine.katago_process.stdin.close()
engine.shutdown(finish=None)
print("ok")
