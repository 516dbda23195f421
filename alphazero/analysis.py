"""What a search found, in the terms that people and Go programs use."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from alphazero.search import Search
from alphazero.search.tree import EXPANDED, NO_NODE, ROOT
from board.coordinates import Move, to_action, to_vertex
from board.jit import kernel

MAX_VISITS = 1_000_000_000  # a node counts in 32 bits
_LONGEST_LINE = 20


def restrict(allowed: np.ndarray | None, moves: Iterable[Move], wanted: bool, size: int) -> np.ndarray:
    """Narrow the first moves to try (bool [actions], or None for all) to `moves`, or to all but them."""
    named = np.zeros(size * size + 1, bool)
    named[[to_action(move, size) for move in moves]] = True
    return np.asarray((named == wanted) & (True if allowed is None else allowed))


class Candidate(NamedTuple):
    """A move, with figures for the player who would make it."""

    move: str  # a GTP vertex
    action: int
    visits: int
    winrate: float  # from 0 to 1, with a draw as half
    lead: float  # in points
    lead_spread: float  # the standard deviation of the lead over the move's visits
    prior: float
    line: tuple[str, ...]  # the expected moves, this one first

    @property
    def lower_bound(self) -> float:
        """The win rate less two standard errors, as if each visit were a game."""
        return max(0.0, self.winrate - 2 * math.sqrt(self.winrate * (1 - self.winrate) / max(1, self.visits)))


class Analysis(NamedTuple):
    """A position, with figures for the player to move."""

    to_play: int
    visits: int
    winrate: float
    lead: float
    candidates: list[Candidate]  # the best first; never empty
    policy: np.ndarray  # float32 [actions]: the network's priors, 0 for moves that it does not consider

    @property
    def best(self) -> Candidate:
        return self.candidates[0]


@kernel
def _follow(nodes: np.ndarray, edges: np.ndarray, index: int, line: np.ndarray) -> int:
    """Write the most visited moves from a node into `line`, and return their number."""
    for depth in range(len(line)):
        node, most = nodes[index], 0
        for edge in range(node.first_edge, node.first_edge + node.edge_count if node.state == EXPANDED else 0):
            if edges[edge].child != NO_NODE and nodes[edges[edge].child].visits > most:
                index, line[depth], most = edges[edge].child, edges[edge].action, nodes[edges[edge].child].visits
        if most == 0:
            return depth
    return len(line)


def read_analysis(search: Search, best: int, to_play: int, lead: float | None, most: int) -> Analysis:
    """The first tree of `search`, with up to `most` candidates. `lead` replaces every score, if it is given."""
    nodes, all_edges, size = search.forest.nodes[0], search.forest.edges[0], search.size
    edges, line = all_edges[: nodes[ROOT]["edge_count"]].copy(), np.empty(_LONGEST_LINE, np.int64)
    edges["prior"] **= search.config.prior_temperature  # the network's own again
    edges["prior"] /= edges["prior"].sum()

    def figures(index: int, sign: int) -> tuple[float, float, float]:
        visits, node = int(nodes[index]["visits"]), nodes[index]
        mean, winrate = float(node["score_sum"]) / visits, (1 + sign * float(node["value_sum"]) / visits) / 2
        spread = math.sqrt(max(0.0, node["score_squares"] / visits - mean**2))
        return min(1.0, max(0.0, winrate)), sign * mean if lead is None else lead, spread

    visits = np.where(edges["child"] == NO_NODE, 0, nodes["visits"][edges["child"]])
    order = np.lexsort((-edges["prior"], -visits, edges["action"] != best))[: min(most, max(1, (visits > 0).sum()))]
    candidates = []
    for (prior, child, action), count in zip(edges[order].tolist(), visits[order].tolist(), strict=True):
        later = line[: _follow(nodes, all_edges, child, line)].tolist() if count else []
        moves = tuple(to_vertex(each, size) for each in (action, *later))
        candidates.append(
            Candidate(moves[0], action, count, *(figures(child, -1) if count else figures(ROOT, 1)), prior, moves)
        )
    policy = np.zeros(size * size + 1, np.float32)
    policy[edges["action"]] = edges["prior"]
    return Analysis(to_play, int(nodes[ROOT]["visits"]), *figures(ROOT, 1)[:2], candidates, policy)
