"""One batch of simulations: walk down to leaves, then expand them with the network's answers."""

import math
from typing import NamedTuple

import numpy as np

from alphazero.evaluation import Evaluation
from alphazero.search.gumbel import begin_round, edge_visits, sample_candidates
from alphazero.search.puct import mix_root_noise, puct_edge
from alphazero.search.tree import (
    EXPANDED,
    FOLDED,
    NO_NODE,
    ROOT,
    TERMINAL,
    Forest,
    Rules,
    Tree,
    add_node,
    add_virtual_loss,
    back_up,
    tree_of,
    unfold,
)
from board.jit import kernel, widen
from board.move_rule import narrow_moves
from board.planes import EncodingSpace, encode, komi_for_mover
from board.position import Boards, Log, Position
from board.rollouts import Rollouts, roll_out
from board.rules import is_over, legal_moves, play
from board.scoring import area_score, sign_for

SMALLEST_PRIOR = 1e-20  # every considered move keeps a finite logit
BATCH_STEP = 8  # evaluators may pad a batch to a multiple of this
_WIDE = 16
_VISITS_PER_LEAF = 12  # PUCT's batches grow with the tree: in a small one, virtual loss would pick the moves


class Leaves(NamedTuple):
    """Up to B leaves that wait for the network, and the space in which they are found."""

    planes: np.ndarray  # uint8 [B, area, depth]
    komi: np.ndarray  # float32 [B]
    origin: np.ndarray  # int64 [B, 3]: game, node, symmetry
    symmetries: np.ndarray  # uint16 [8, actions]
    walker: np.ndarray  # POSITION [1]
    scratch: np.ndarray
    legal: np.ndarray  # int8 [actions]
    considered: np.ndarray  # int8 [actions]
    space: EncodingSpace | None
    leads: np.ndarray  # float64 [B]: of each leaf's rollout, for its player to move


class Roots(NamedTuple):
    """What differs at the root of each of G searches."""

    noise: np.ndarray  # float32 [G, actions]
    salt: np.ndarray  # int64 [G]: with a leaf's hash, it picks the leaf's symmetry
    allowed: np.ndarray  # int8 [G, actions]: in place of the move rule, where any is set


@kernel
def _utility(value: float, score: float, size: int, rules: Rules) -> float:
    return value + rules.score_weight * score / (abs(score) + size)


@kernel
def _descend(tree: Tree, rules: Rules, walker: Position, log: Log, edge: int) -> int:
    """Follow a root edge, then PUCT, playing on `walker`. Returns the leaf, which may already be waiting."""
    index = widen(ROOT)
    while True:
        play(walker, log, widen(tree.edges[edge].action), walker.to_play)
        if tree.edges[edge].child == NO_NODE:
            tree.edges[edge].child = add_node(tree, index)
            return widen(tree.edges[edge].child)
        index = widen(tree.edges[edge].child)
        if tree.nodes[index].state == FOLDED:
            tree.edges[edge].child = unfold(tree, index)
            return widen(tree.edges[edge].child)
        if tree.nodes[index].state != EXPANDED or tree.nodes[index].visits < rules.expand_after:
            return index
        edge = puct_edge(tree, rules, index)


@kernel
def _offer(tree: Tree, rules: Rules, roots: Roots, log: Log, game: int, index: int, leaves: Leaves, slot: int) -> None:
    """Give a new node its edges, and write its planes into `slot`."""
    walker, considered = leaves.walker[0], leaves.considered
    legal_moves(walker, log, leaves.legal)
    symmetry = ((walker.key ^ roots.salt[game]) * 0x2545F4914F6CDD1D) >> 40 & 7
    encode(walker, leaves.legal, rules.planes, leaves.symmetries[symmetry], leaves.space, leaves.planes[slot])
    leaves.komi[slot] = komi_for_mover(walker)
    leaves.origin[slot, 0], leaves.origin[slot, 1], leaves.origin[slot, 2] = game, index, symmetry
    chosen = 0
    for action in range(len(considered) if index == ROOT else 0):
        considered[action] = leaves.legal[action] & roots.allowed[game, action]
        chosen += considered[action]
    if not chosen:
        considered = leaves.legal
        narrow_moves(walker, rules.keep_eyes, rules.earliest_pass, leaves.scratch, considered)
    used = tree.state.edges
    for action in range(len(considered)):
        tree.edges[used].action, tree.edges[used].child = action, NO_NODE
        used += considered[action]
    tree.nodes[index].edge_count, tree.state.edges = used - tree.state.edges, used


@kernel
def _count_finished_game(tree: Tree, rules: Rules, index: int, leaves: Leaves) -> None:
    walker = leaves.walker[0]
    score = area_score(walker, leaves.scratch, leaves.legal) * sign_for(walker.to_play)
    value = 1.0 if score > 0 else -1.0 if score < 0 else 0.0
    tree.nodes[index].state = TERMINAL
    back_up(tree, index, value, score, _utility(value, score, walker.side, rules))


@kernel
def _rollout_lead(walker: Position, rollouts: Rollouts | None) -> float:
    """For the player to move. `walker` is used up."""
    if rollouts is None:  # settled from the type, so a search without rollouts compiles none
        return 0.0
    return sign_for(walker.to_play) * roll_out(walker, rollouts)


@kernel
def _back_up_leaf(tree: Tree, rules: Rules, index: int, value: float, score: float, lead: float, size: int) -> None:
    """From the network's `value` and `score`, and a rollout's `lead`."""
    mixed, score = (1 - rules.rollout_mix) * value + rules.rollout_mix * np.sign(lead), score + lead
    back_up(tree, index, mixed, score, _utility(mixed, score, size, rules))
    if rules.expand_after > 1:
        tree.nodes[index].utility = value  # for the visits that will end here too


@kernel
def _puct_width(tree: Tree, rules: Rules) -> int:
    width = min(rules.width, 1 + tree.nodes[ROOT].visits // _VISITS_PER_LEAF)
    return width if width < _WIDE else width // BATCH_STEP * BATCH_STEP


@kernel
def gather_leaves(
    forest: Forest, rules: Rules, boards: Boards, roots: Roots, leaves: Leaves, rollouts: Rollouts | None
) -> int:
    """Run each tree's next round of simulations as far as the network. Returns the leaves that wait."""
    count = 0
    for game in range(len(boards.positions)):
        tree, log = tree_of(forest, game), boards.logs[game]
        state, fresh = tree.state, tree.state.nodes == 0
        if not fresh and not state.started:
            state.started = 1
            if rules.gumbel:
                sample_candidates(tree, rules, roots.noise[game])
            else:
                mix_root_noise(tree, rules, roots.noise[game])
        if not fresh and state.budget == 0:
            continue
        if not fresh and rules.gumbel:
            begin_round(tree, rules)
        width = 1 if fresh else state.candidates if rules.gumbel else _puct_width(tree, rules)
        # A wide batch tries again when a walk ends at a leaf that already waits, so that it goes out full.
        full, retries = count + width, 2 * width if width >= _WIDE and not rules.gumbel else 0
        for place in range(width + retries):
            if count == full or (state.budget == 0 and not fresh):
                break
            if state.nodes == len(tree.nodes) or state.edges + len(leaves.legal) >= len(tree.edges):
                state.budget = 0
                break
            if not fresh and rules.gumbel and edge_visits(tree, tree.candidates[place]) >= state.rounds_done:
                state.budget -= 1  # the last move's search already made this visit
                continue
            leaves.walker[0] = boards.positions[game]
            if fresh:
                index = add_node(tree, widen(NO_NODE))
            else:
                edge = tree.candidates[place] if rules.gumbel else puct_edge(tree, rules, widen(ROOT))
                index = _descend(tree, rules, leaves.walker[0], log, edge)
                if tree.nodes[index].virtual:
                    if not retries:
                        break
                    add_virtual_loss(tree, index)
                    continue
                state.budget -= 1
            add_virtual_loss(tree, index)
            # A node that was once the end stays so, even if a kept tree now has room below it.
            ended = tree.nodes[index].state == TERMINAL or leaves.walker[0].events == len(log)
            if not fresh and (ended or is_over(leaves.walker[0])):
                _count_finished_game(tree, rules, index, leaves)
            elif tree.nodes[index].state == EXPANDED:  # a leaf with too few visits to grow
                value, lead = np.float64(tree.nodes[index].utility), _rollout_lead(leaves.walker[0], rollouts)
                _back_up_leaf(tree, rules, index, value, np.float64(0), lead, leaves.walker[0].side)
            else:
                _offer(tree, rules, roots, log, game, index, leaves, count)
                leaves.leads[count] = _rollout_lead(leaves.walker[0], rollouts)
                count += 1
    return count


@kernel
def expand_leaves(forest: Forest, rules: Rules, leaves: Leaves, answers: Evaluation) -> None:
    """Set each leaf's priors, a softmax over its own moves, and back its value up."""
    sharpness = np.float32(1 / rules.prior_temperature)
    for slot in range(len(answers.value)):
        tree, index = tree_of(forest, leaves.origin[slot, 0]), leaves.origin[slot, 1]
        node, logits, order = tree.nodes[index], answers.logits[slot], leaves.symmetries[leaves.origin[slot, 2]]
        edges = tree.edges[node.first_edge : node.first_edge + node.edge_count]
        top, total = np.float32(-math.inf), 0.0
        for edge in range(len(edges)):
            edges[edge].prior = logits[order[edges[edge].action]]
            top = max(top, edges[edge].prior)
        for edge in range(len(edges)):
            edges[edge].prior = math.exp((edges[edge].prior - top) * sharpness)
            total += edges[edge].prior
        for edge in range(len(edges)):
            edges[edge].prior = max(edges[edge].prior * (1 / total), SMALLEST_PRIOR)
        node.state = EXPANDED
        value, score = np.float64(answers.value[slot]), np.float64(answers.score[slot])
        _back_up_leaf(tree, rules, index, value, score, leaves.leads[slot], leaves.walker[0].side)
