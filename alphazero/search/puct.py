"""PUCT: choosing a child by its value plus a bonus for a high prior and few visits."""

import math

import numpy as np

from alphazero.search.tree import NO_NODE, ROOT, Rules, Tree
from board.jit import kernel


@kernel
def mix_root_noise(tree: Tree, rules: Rules, noise: np.ndarray) -> None:
    """`noise` [actions] holds gamma draws: normalised over the root's moves, they are Dirichlet."""
    count, total = tree.nodes[ROOT].edge_count, 0.0
    for edge in range(count):
        total += noise[tree.edges[edge].action]
    weight = rules.noise_weight if total > 0 else 0.0
    for edge in range(count):
        share = noise[tree.edges[edge].action] / total if total > 0 else 0.0
        tree.root_bias[edge] = (1 - weight) * tree.edges[edge].prior + weight * share


@kernel
def puct_edge(tree: Tree, rules: Rules, index: int) -> int:
    node = tree.nodes[index]
    bonus = rules.c_puct * math.sqrt(max(1, node.visits + node.virtual - 1))
    unvisited = 0.0 if rules.first_play_is_zero else node.utility_sum / node.visits - rules.first_play
    best, best_score = 0, -math.inf
    for offset in range(node.edge_count):
        edge = tree.edges[node.first_edge + offset]
        prior = tree.root_bias[offset] if index == ROOT else edge.prior
        score = unvisited + bonus * prior
        if edge.child != NO_NODE:
            child = tree.nodes[edge.child]
            visits = child.visits + child.virtual
            mean = -child.utility_sum / child.visits if child.visits else -1.0
            score = mean - rules.virtual_loss * (1 + mean) * child.virtual / visits + bonus * prior / (1 + visits)
        if score > best_score:
            best, best_score = offset, score
    return node.first_edge + best


@kernel
def most_visited_edge(tree: Tree) -> int:
    """The root's most visited move. Ties go to the better value, or with no visits to the prior."""
    best, best_rank = 0, -math.inf
    for edge in range(tree.nodes[ROOT].edge_count):
        rank = tree.edges[edge].prior - 2.0
        if tree.edges[edge].child != NO_NODE:
            child = tree.nodes[tree.edges[edge].child]
            rank = child.visits - child.utility_sum / child.visits / 5
        if rank > best_rank:
            best, best_rank = edge, rank
    return best
