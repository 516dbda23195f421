"""Search trees as bounded pools of nodes and edges, one pool for each game.

Node 0 is the root. A node comes after its parent in the pool, and its edges lie together, in the
order of the nodes. Every value is for the player to move at its node.
"""

from typing import Any, NamedTuple, TypeAlias

import numpy as np

from board.jit import inlined, kernel, widen
from board.position import record_type

ROOT, NO_NODE = 0, -1
# A FOLDED node has kept its totals but lost its subtree; a visit leaves it REPLACED by a new node.
PENDING, EXPANDED, TERMINAL, FOLDED, REPLACED = range(5)

NODE = record_type(
    ("utility_sum", "f8"),  # value plus the margin's share: what search maximises
    ("value_sum", "f8"),
    ("score_sum", "f8"),
    ("score_squares", "f8"),
    ("utility", "f4"),  # the network's own, or a finished game's; with rollouts, the network's value
    ("parent", "i4"),
    ("first_edge", "i4"),
    ("edge_count", "i4"),
    ("visits", "i4"),  # with the node's own evaluation
    ("virtual", "i4"),  # visits under way, which count against whoever moved here
    ("state", "i4"),
    ("moved_to", "i4"),  # scratch for `pack`
)
EDGE = record_type(("prior", "f4"), ("child", "i4"), ("action", "i4"))
TREE = record_type(
    ("nodes", "i8"),  # in use
    ("edges", "i8"),
    ("budget", "i8"),  # simulations left in this search
    ("started", "i8"),  # whether the root's noise and candidates are set
    ("candidates", "i8"),  # Gumbel: moves still in the race
    ("phases", "i8"),  # Gumbel: halvings in all
    ("rounds_done", "i8"),  # Gumbel: the visits that each candidate is due so far
    ("phase_end", "i8"),  # Gumbel: the round after which the candidates are halved
)
Node: TypeAlias = Any
TreeState: TypeAlias = Any


class Tree(NamedTuple):
    """One game's part of a `Forest`."""

    state: TreeState
    nodes: np.ndarray
    edges: np.ndarray
    root_bias: np.ndarray
    candidates: np.ndarray


class Forest(NamedTuple):
    """G trees."""

    states: np.ndarray  # TREE [G]
    nodes: np.ndarray  # NODE [G, nodes]
    edges: np.ndarray  # EDGE [G, edges], for considered moves only
    root_bias: np.ndarray  # float32 [G, actions], by root edge: the noisy prior (PUCT) or logit (Gumbel)
    candidates: np.ndarray  # int64 [G, actions]: root edges, the best first


class Rules(NamedTuple):
    """A search's settings, as kernels take them."""

    gumbel: bool
    simulations: int
    width: int  # the most leaves that one tree offers at a time
    c_puct: float
    first_play: float  # a reduction from the parent's value
    first_play_is_zero: bool
    prior_temperature: float
    virtual_loss: float
    score_weight: float
    c_visit: float
    c_scale: float
    noise_weight: float
    expand_after: int
    rollout_mix: float
    planes: int
    keep_eyes: bool
    earliest_pass: float


def new_forest(games: int, nodes: int, edges: int, actions: int) -> Forest:
    return Forest(
        np.zeros(games, TREE),
        np.zeros((games, nodes), NODE),
        np.zeros((games, edges), EDGE),
        np.zeros((games, actions), np.float32),
        np.zeros((games, actions), np.int64),
    )


@inlined  # Numba cannot return a tuple that holds a record
def tree_of(forest: Forest, game: int) -> Tree:
    return Tree(
        forest.states[game], forest.nodes[game], forest.edges[game], forest.root_bias[game], forest.candidates[game]
    )


@kernel
def add_node(tree: Tree, parent: int) -> int:
    index = tree.state.nodes
    tree.state.nodes += 1
    node = tree.nodes[index]
    node.parent, node.first_edge, node.state = parent, tree.state.edges, PENDING
    node.edge_count = node.visits = node.virtual = 0
    node.utility_sum = node.value_sum = node.score_sum = node.score_squares = 0.0
    return index


@kernel
def unfold(tree: Tree, folded: int) -> int:
    """A new leaf with a folded node's totals. It goes last in the pool, as its edges will."""
    index = add_node(tree, widen(NO_NODE))
    tree.nodes[index] = tree.nodes[folded]
    tree.nodes[index].first_edge, tree.nodes[index].state = tree.state.edges, PENDING
    tree.nodes[folded].state = REPLACED
    return index


@kernel
def add_virtual_loss(tree: Tree, index: int) -> None:
    while index != NO_NODE:
        tree.nodes[index].virtual += 1
        index = tree.nodes[index].parent


@kernel
def back_up(tree: Tree, index: int, value: float, score: float, utility: float) -> None:
    """Count a visit from a leaf to the root, in place of its virtual losses."""
    tree.nodes[index].utility, losses = utility, tree.nodes[index].virtual
    while index != NO_NODE:
        node = tree.nodes[index]
        node.visits += 1
        node.virtual -= losses
        node.value_sum += value
        node.score_sum += score
        node.score_squares += score * score
        node.utility_sum += utility
        value, score, utility, index = -value, -score, -utility, node.parent


@kernel
def keep_subtree(tree: Tree, action: int) -> None:
    """Make the node after `action` the root and pack its subtree to the front, or else empty the tree."""
    nodes, edges, new_root = tree.nodes, tree.edges, NO_NODE
    for edge in range(nodes[ROOT].edge_count if tree.state.nodes else 0):
        if edges[edge].action == action:
            new_root = widen(edges[edge].child)
    pack(tree, new_root, widen(0))


@kernel
def pack(tree: Tree, new_root: int, fold_below: int) -> None:
    """Move the subtree of `new_root` to the front, folding its nodes with fewer visits than `fold_below`."""
    nodes, edges = tree.nodes, tree.edges
    count = tree.state.nodes if new_root != NO_NODE and nodes[new_root].state == EXPANDED else 0
    kept = 0
    for index in range(count):
        parent = nodes[index].parent
        held = index > new_root and nodes[parent].moved_to != NO_NODE and nodes[parent].state == EXPANDED
        stays = index == new_root or (held and nodes[index].state != REPLACED)
        if held and nodes[index].state == EXPANDED and nodes[index].visits < fold_below:
            nodes[index].state, nodes[index].edge_count = FOLDED, 0
        nodes[index].moved_to = kept if stays else NO_NODE
        nodes[index].parent = nodes[parent].moved_to if stays and index != new_root else NO_NODE
        kept += stays
    used = 0
    for index in range(count):
        node = nodes[index]
        if node.moved_to == NO_NODE:
            continue
        for offset in range(node.edge_count):
            edge = edges[node.first_edge + offset]
            if edge.child != NO_NODE:
                edge.child = nodes[edge.child].moved_to
            edges[used + offset] = edge
        node.first_edge = used
        used += node.edge_count
        nodes[node.moved_to] = node
    tree.state.nodes, tree.state.edges = kept, used
