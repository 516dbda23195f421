"""The search as its callers see it. Python runs once a batch; kernels do the rest."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from alphazero.evaluation import Evaluator
from alphazero.search.config import RolloutConfig, SearchConfig
from alphazero.search.gumbel import finish_gumbel
from alphazero.search.puct import most_visited_edge
from alphazero.search.simulation import Leaves, Roots, expand_leaves, gather_leaves
from alphazero.search.tree import NO_NODE, ROOT, Forest, Rules, keep_subtree, new_forest, pack, tree_of
from alphazero.settings import MoveRule
from board.jit import kernel, widen
from board.planes import plane_set
from board.position import POSITION, Boards
from board.rollouts import Rollouts
from board.scoring import scoring_scratch
from board.symmetry import symmetries

MAX_EDGES = 8_000_000  # in one tree: about 100 MB
_MAX_NODES = 250_000


class SearchResult(NamedTuple):
    """For the player to move in each of G games."""

    action: np.ndarray  # int64 [G], the best move
    policy: np.ndarray  # float32 [G, actions]: shares of the visits (PUCT) or the improved policy (Gumbel)
    visits: np.ndarray  # int32 [G, actions]
    values: np.ndarray  # float32 [G, actions], from -1 to 1; the root's where a move was not visited
    value: np.ndarray  # float32 [G], the root's mean
    score: np.ndarray  # float32 [G], the mean lead in points


@kernel
def _summarise(forest: Forest, rules: Rules, out: SearchResult) -> None:
    for game in range(len(out.action)):
        tree = tree_of(forest, game)
        root = tree.nodes[ROOT]
        out.value[game], out.score[game] = root.value_sum / root.visits, root.score_sum / root.visits
        for action in range(out.values.shape[1]):
            out.values[game, action] = out.value[game]
        for index in range(root.edge_count):
            edge = tree.edges[index]
            out.policy[game, edge.action] = edge.prior if root.visits == 1 else 0
            if edge.child != NO_NODE:
                child = tree.nodes[edge.child]
                out.visits[game, edge.action] = child.visits
                out.values[game, edge.action] = -child.value_sum / child.visits
                out.policy[game, edge.action] = child.visits / (root.visits - 1)
        best = finish_gumbel(tree, rules, out.policy[game]) if rules.gumbel else most_visited_edge(tree)
        out.action[game] = tree.edges[best].action


@kernel
def _advance(forest: Forest, actions: np.ndarray) -> None:
    for game in range(len(actions)):
        keep_subtree(tree_of(forest, game), actions[game])


@kernel
def _fold(forest: Forest, game: int, usage: np.ndarray) -> None:
    """Free half of a tree's pool in one pass. `usage` (zeros, int64 [32, 2]) is space to work in."""
    tree = tree_of(forest, game)
    for index in range(1, tree.state.nodes):
        node = tree.nodes[index]
        usage[int(math.log2(tree.nodes[node.parent].visits)), 0] += 1
        usage[int(math.log2(node.visits)), 1] += node.edge_count
    nodes, edges, power = 0, 0, len(usage)
    while power > 1 and 2 * (nodes + usage[power - 1, 0]) < len(tree.nodes):
        if 2 * (edges + usage[power - 1, 1]) >= len(tree.edges):
            break
        power -= 1
        nodes, edges = nodes + usage[power, 0], edges + usage[power, 1]
    pack(tree, widen(ROOT), 1 << power)


class Search:
    """Trees for up to `games` games of one size, searched in step. One thread owns it.

    A tree that fills its pool folds its least visited branches, and the search goes on. With `rollouts`, each
    visit also plays its leaf out, by the rollout policy's `odds` or else at random.
    """

    def __init__(
        self,
        config: SearchConfig,
        planes: str,
        moves: MoveRule,
        size: int,
        games: int,
        rollouts: RolloutConfig | None = None,
        odds: np.ndarray | None = None,
    ) -> None:
        self.config, self.planes, self.size = config, planes, size
        self.evaluations = 0
        self._advanced = False
        actions, gumbel, (code, depth) = size * size + 1, config.root == "gumbel", plane_set(planes)
        width = min(config.considered, actions) if gumbel else config.leaves
        self._rules = Rules(
            gumbel=gumbel,
            simulations=config.simulations,
            width=width,
            c_puct=config.c_puct,
            first_play=0.0 if isinstance(config.first_play, str) else config.first_play,
            first_play_is_zero=config.first_play == "zero",
            prior_temperature=config.prior_temperature,
            virtual_loss=config.virtual_loss,
            score_weight=config.score_weight,
            c_visit=config.c_visit,
            c_scale=config.c_scale,
            noise_weight=config.noise_weight,
            expand_after=rollouts.expand_after if rollouts else 1,
            rollout_mix=rollouts.mix if rollouts else 0.0,
            planes=code,
            keep_eyes=moves.keep_eyes,
            earliest_pass=moves.earliest_pass,
        )
        self._room = (3 if config.reuse_tree else 1) * config.simulations + 1
        nodes, edges = min(self._room, _MAX_NODES), min(self._room * actions + 1, MAX_EDGES)
        self._can_fill = nodes < self._room or edges == MAX_EDGES
        self.forest = new_forest(games, nodes, edges, actions)
        if self._can_fill:
            _fold(self.forest, 0, np.zeros((32, 2), np.int64))  # compiled now, and not on someone's clock
        self._leaves = Leaves(
            planes=np.zeros((games * width, size * size, depth), np.uint8),
            komi=np.zeros(games * width, np.float32),
            origin=np.zeros((games * width, 3), np.int64),
            symmetries=symmetries(size),
            walker=np.zeros(1, POSITION),
            scratch=scoring_scratch(),
            legal=np.zeros(actions, np.int8),
            considered=np.zeros(actions, np.int8),
            space=plane_set(planes).space(),
            leads=np.zeros(games * width),
        )
        self._rollouts = Rollouts.new(size, odds) if rollouts and rollouts.mix else None

    def run(
        self,
        boards: Boards,
        evaluate: Evaluator,
        rng: np.random.Generator,
        *,
        explore: bool = False,
        allowed: np.ndarray | None = None,
        simulations: int | None = None,
        stop: Callable[[], bool] = lambda: False,
    ) -> SearchResult:
        """Search every game, from the subtrees that `advance` kept or else from nothing.

        `explore` adds noise at the root. `allowed` (bool [G, actions]) names a fresh root's moves.
        `simulations` replaces the config's number, which it may pass only if that is MAX_SIMULATIONS.
        Once `stop` returns true, the search ends with what it has. A game's log needs room for at
        least one more move, and the search uses that room; the games themselves do not change.
        """
        count, actions = len(boards.positions), self.size**2 + 1
        self._check(boards)
        states = self.forest.states[:count]
        if not self._advanced:
            states["nodes"] = states["edges"] = 0
        self._advanced = False
        states["budget"], states["started"] = self.config.simulations if simulations is None else simulations, 0
        mask = np.zeros((count, actions), np.int8) if allowed is None else allowed.astype(np.int8, order="C")
        roots = Roots(self._noise(rng, (count, actions), explore), rng.integers(2**62, size=count), mask)
        leaves, rules = self._leaves, self._rules
        if self._rollouts:
            self._rollouts.state[0] = roots.salt[0]
        planes = leaves.planes.reshape(len(leaves.planes), self.size, self.size, -1)
        while True:
            if self._can_fill:
                self._make_room(states)
            if waiting := gather_leaves(self.forest, rules, boards, roots, leaves, self._rollouts):
                expand_leaves(self.forest, rules, leaves, evaluate(planes[:waiting], leaves.komi[:waiting]))
                self.evaluations += waiting
            if states["started"].all() and (not states["budget"].any() or stop()):
                break
        wide, narrow = np.zeros((2, count, actions), np.float32), np.zeros((2, count), np.float32)
        result = SearchResult(
            np.zeros(count, np.int64), wide[0], np.zeros((count, actions), np.int32), wide[1], *narrow
        )
        _summarise(self.forest, rules, result)
        return result

    def advance(self, actions: np.ndarray) -> None:
        """Keep for the next `run` the subtree after each game's action. A negative one keeps nothing."""
        if self.config.reuse_tree:
            _advance(self.forest, actions)
            states = self.forest.states
            crowded = (states["nodes"] + self.config.simulations > self._room) & (not self._can_fill)
            states["nodes"][crowded] = states["edges"][crowded] = 0
            self._advanced = True

    def keep(self) -> None:
        """Let the next `run`, on the same positions, go on with these trees."""
        self._advanced = True

    def _make_room(self, states: np.ndarray) -> None:
        width, (nodes, edges) = self._rules.width, (pool.shape[1] for pool in (self.forest.nodes, self.forest.edges))
        full = (states["nodes"] + width >= nodes) | (states["edges"] + (width + 1) * (self.size**2 + 1) >= edges)
        for game in np.flatnonzero(full).tolist():
            _fold(self.forest, game, np.zeros((32, 2), np.int64))

    def _check(self, boards: Boards) -> None:
        positions = boards.positions
        if len(positions) > len(self.forest.states) or (positions["side"] != self.size).any():
            raise ValueError(f"this search takes up to {len(self.forest.states)} games of {self.size}x{self.size}")
        if (positions["events"] >= boards.logs.shape[1]).any():
            raise ValueError("a game's log has no room for another move")

    def _noise(self, rng: np.random.Generator, shape: tuple[int, int], explore: bool) -> np.ndarray:
        if not explore:
            return np.zeros(shape, np.float32)
        if self._rules.gumbel:
            return -np.log(rng.standard_exponential(shape, np.float32) + np.float32(1e-30))
        return rng.standard_gamma(self.config.noise_alpha * 19**2 / self.size**2, shape, np.float32)
