"""Gumbel's rule for the root (Danihelka et al. 2022): sample moves, then halve them round by round.

The candidates of one round lie in separate subtrees, so a whole round is evaluated in one batch.
"""

import math

import numpy as np

from alphazero.search.tree import NO_NODE, ROOT, Rules, Tree
from board.jit import kernel, widen


@kernel
def edge_visits(tree: Tree, edge: int) -> int:
    child = tree.edges[edge].child
    return 0 if child == NO_NODE else tree.nodes[child].visits


@kernel
def _edge_utility(tree: Tree, edge: int, unvisited: float) -> float:
    child = tree.edges[edge].child
    return unvisited if child == NO_NODE else -tree.nodes[child].utility_sum / tree.nodes[child].visits


@kernel
def _completion(tree: Tree, rules: Rules) -> tuple[float, float]:
    """The utility given to unvisited moves, and the factor that turns a utility into a logit."""
    visits, most, mass, weighted = 0, 0, 1e-30, 0.0
    for edge in range(tree.nodes[ROOT].edge_count):
        if tree.edges[edge].child != NO_NODE:
            visits, most = visits + edge_visits(tree, edge), max(most, edge_visits(tree, edge))
            mass += tree.edges[edge].prior
            weighted += tree.edges[edge].prior * _edge_utility(tree, edge, 0.0)
    mixed = (tree.nodes[ROOT].utility + visits * weighted / mass) / (1 + visits)
    return mixed, (rules.c_visit + most) * rules.c_scale


@kernel
def _bring_best_forward(tree: Tree, among: int, keep: int, unvisited: float, factor: float) -> None:
    candidates = tree.candidates
    for place in range(keep):
        best, best_score = place, -math.inf
        for other in range(place, among):
            score = tree.root_bias[candidates[other]] + factor * _edge_utility(tree, candidates[other], unvisited)
            if score > best_score:
                best, best_score = other, score
        candidates[place], candidates[best] = candidates[best], candidates[place]
    tree.state.candidates = keep


@kernel
def _plan_phase(tree: Tree, rules: Rules) -> None:
    tree.state.phase_end += max(1, rules.simulations // (tree.state.phases * tree.state.candidates))


@kernel
def sample_candidates(tree: Tree, rules: Rules, noise: np.ndarray) -> None:
    """Draw the root's candidates without replacement. `noise` [actions] holds Gumbel draws, or zeros."""
    count = widen(tree.nodes[ROOT].edge_count)
    for edge in range(count):
        tree.candidates[edge] = edge
        tree.root_bias[edge] = math.log(tree.edges[edge].prior) + noise[tree.edges[edge].action]
    keep = max(1, min(rules.width, count, rules.simulations))
    _bring_best_forward(tree, count, keep, 0.0, 0.0)
    tree.state.phases = max(1, math.ceil(math.log2(keep)))
    tree.state.rounds_done = tree.state.phase_end = 0
    if keep == 1:
        tree.state.budget = min(tree.state.budget, 1)
    _plan_phase(tree, rules)


@kernel
def begin_round(tree: Tree, rules: Rules) -> None:
    """Start the next round, first dropping the worse half of the candidates if a phase has ended."""
    state = tree.state
    if state.rounds_done == state.phase_end:
        unvisited, factor = _completion(tree, rules)
        keep = max(2, (state.candidates + 1) // 2)
        _bring_best_forward(tree, state.candidates, keep, unvisited, factor)
        _plan_phase(tree, rules)
    state.rounds_done += 1


@kernel
def finish_gumbel(tree: Tree, rules: Rules, policy: np.ndarray) -> int:
    """Fill `policy` [actions] with softmax(logits + completed Q), and return the winning edge."""
    unvisited, factor = _completion(tree, rules)
    count, top, total = tree.nodes[ROOT].edge_count, -math.inf, 0.0
    for edge in range(count):
        top = max(top, _edge_utility(tree, edge, unvisited))
    for edge in range(count):
        gain = math.exp(factor * (_edge_utility(tree, edge, unvisited) - top))
        policy[tree.edges[edge].action] = tree.edges[edge].prior * gain
        total += policy[tree.edges[edge].action]
    for edge in range(count):
        policy[tree.edges[edge].action] /= total
    _bring_best_forward(tree, tree.state.candidates, widen(1), unvisited, factor)
    return tree.candidates[0]
