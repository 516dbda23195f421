import dataclasses

import numpy as np
import pytest

import alphazero.search.search
from alphazero.evaluation import Evaluation
from alphazero.search import Search, SearchConfig
from alphazero.search.config import MAX_SIMULATIONS
from alphazero.search.tree import EXPANDED, FOLDED, NO_NODE, REPLACED
from alphazero.settings import MoveRule
from alphazero.thinker import Thinker
from board import BLACK, WHITE, Game
from tests.helpers import diagram, knows_nothing, random_game, untrained

ALL_MOVES = MoveRule(keep_eyes=False, earliest_pass=0)
both_rules = pytest.mark.parametrize("root", ["puct", "gumbel"])
both_colours = pytest.mark.parametrize("colour", [BLACK, WHITE])


def search(games, evaluate=knows_nothing, explore=False, **config):
    tree = Search(SearchConfig(**{"considered": 32} | config), "minimal", ALL_MOVES, games[0].size, len(games))
    return tree, tree.run(Game.stack(games, 100), evaluate, np.random.default_rng(0), explore=explore)


def for_colour(text, colour):
    return diagram(text if colour == BLACK else text.translate(str.maketrans("XO", "OX")), colour, komi=0)


def counts_stones(planes, komi):
    lead = (planes[..., 0].astype(np.float32) - planes[..., 1]).sum((1, 2))
    return knows_nothing(planes, komi)._replace(value=np.tanh(lead / 6))


def check_tree(forest):
    """Each node is its children's parent, has at least their visits, and holds no virtual loss."""
    nodes, edges = forest.nodes[0, : forest.states[0]["nodes"]], forest.edges[0]
    for index, node in enumerate(nodes):
        children = edges["child"][node["first_edge"] : node["first_edge"] + node["edge_count"]]
        children = nodes[children[children != NO_NODE]]
        assert node["virtual"] == 0
        assert (children["parent"] == index).all()
        assert (children["state"] != REPLACED).all()
        assert node["state"] != EXPANDED or node["visits"] > children["visits"].sum()


@both_rules
@both_colours
@pytest.mark.parametrize("winning", [True, False])
def test_a_second_pass_is_played_only_when_it_wins(root, colour, winning):
    game = for_colour(". . .\n. X .\n. . ." if winning else ". . .\n. O .\n. . .", colour)
    game.play("pass", BLACK + WHITE - colour)
    _, result = search([game], root=root, simulations=60)
    assert (result.action[0] == 9) == winning
    assert result.values[0, 9] == (1 if winning else -1)
    assert result.visits[0, 9] > 0


@both_rules
@both_colours
def test_the_big_capture_is_found(root, colour):
    game = for_colour(". X X X .\nX O O O X\nX O O O X\n. X . X .\n. . . . .", colour)
    tree, result = search([game], counts_stones, root=root, simulations=300)
    assert game.vertex(int(result.action[0])) == "C2"
    assert result.value[0] > 0.5
    check_tree(tree.forest)


@both_rules
@pytest.mark.parametrize("simulations", [0, 1, 2, 7])
def test_any_budget_gives_legal_moves_and_priors(root, simulations):
    games = [random_game(4, moves, moves) for moves in range(14)]

    def loves_stones(planes, komi):
        logits = np.where(planes[..., 2].reshape(len(planes), -1), -1e30, 50).astype(np.float32)
        return knows_nothing(planes, komi)._replace(logits=np.pad(logits, ((0, 0), (0, 1)), constant_values=-1e30))

    _, result = search(games, loves_stones, True, root=root, simulations=simulations)
    for game, action, policy in zip(games, result.action, result.policy, strict=True):
        assert game.is_legal(int(action))
        assert policy[game.legal_mask()].sum() == pytest.approx(1, abs=1e-5)


def test_the_policy_is_turned_back_with_the_board():
    def beside_the_stone(planes, komi):
        stones = planes[..., 1].reshape(len(planes), -1).astype(np.float32)
        opposite = np.pad(9 * stones[:, ::-1], ((0, 0), (0, 1)))  # the point reflection, which every symmetry keeps
        return Evaluation(opposite, *knows_nothing(planes, komi)[1:])

    game = Game(5)
    game.play("B5")
    _, result = search([game] * 64, beside_the_stone, simulations=0)
    assert {game.vertex(int(action)) for action in result.action} == {"D1"}


def test_root_noise_is_fresh_for_each_move_and_game():
    tree, _ = search([Game(5)] * 2, explore=True, root="puct", simulations=4)
    priors = tree.forest.root_bias
    assert priors.sum(1) == pytest.approx(1, abs=1e-5)
    assert len(np.unique(priors.round(7))) > 35


@both_rules
def test_a_game_is_searched_alike_in_any_batch(root):
    game = random_game(5, 9)
    results = [search(batch, counts_stones, root=root, simulations=50)[1] for batch in ([game], [game, Game(5)])]
    assert (results[0].visits[0] == results[1].visits[0]).all()


def test_a_prior_temperature_takes_the_root_of_the_odds():
    def leaning(planes, komi):
        answer = knows_nothing(planes, komi)
        answer.logits[:, -1] = np.log(81)
        return answer

    policy = search([Game(5)], leaning, root="puct", simulations=0, prior_temperature=2)[1].policy[0]
    assert policy[-1] / policy[0] == pytest.approx(9)


def test_a_lighter_virtual_loss_keeps_a_batch_nearer_to_the_best_move():
    def likes_the_centre(planes, komi):
        centre = planes[:, 2, 2, 0].astype(np.float32) - planes[:, 2, 2, 1]
        return knows_nothing(planes, komi)._replace(value=0.15 * centre)

    settings = {"root": "puct", "simulations": 400, "leaves": 12, "first_play": 0.0}
    light, full = (search([Game(5)], likes_the_centre, virtual_loss=each, **settings)[1] for each in (0.2, 1))
    assert light.action[0] == 12 and light.visits[0, 12] > full.visits[0, 12]


def test_wide_batches_go_out_full_and_leave_no_virtual_loss():
    sizes = []

    def narrow_minded(planes, komi):
        sizes.append(len(planes))
        return knows_nothing(planes, komi)._replace(
            logits=np.tile(np.arange(82, dtype=np.float32) * -0.7, (len(planes), 1))
        )

    tree, result = search([Game(9)], narrow_minded, root="puct", simulations=3000, leaves=32)
    assert (result.visits.sum(), max(sizes), np.median(sizes[-50:])) == (3000, 32, 32)
    check_tree(tree.forest)


def test_search_ends_on_a_board_full_of_cycles():
    tree, result = search([Game(2, 0.5)], root="puct", simulations=5000)
    assert result.visits.sum() == 5000
    check_tree(tree.forest)


def test_a_full_pool_folds_and_the_search_goes_on(monkeypatch):
    monkeypatch.setattr(alphazero.search.search, "MAX_EDGES", 6000)
    game = for_colour(". X X X .\nX O O O X\nX O O O X\n. X . X .\n. . . . .", BLACK)
    tree = Search(SearchConfig(root="puct", simulations=MAX_SIMULATIONS), "minimal", ALL_MOVES, 5, 1)
    result = tree.run(Game.stack([game], 100), counts_stones, np.random.default_rng(0), simulations=20_000)
    assert (result.visits.sum(), game.vertex(int(result.action[0]))) == (20_000, "C2")
    assert FOLDED in tree.forest.nodes[0]["state"][: tree.forest.states[0]["nodes"]]
    check_tree(tree.forest)


def test_the_thinker_keeps_its_tree_only_where_it_still_holds():
    thinker, game = Thinker(untrained(planes="minimal"), counts_stones, 5, 1, np.random.default_rng(0)), Game(5)

    def kept():
        return thinker.think(game, 1, lambda: False).visits

    best = thinker.think(game, 2000, lambda: False).best
    assert kept() == 2000
    game.play(best.move)
    assert kept() == best.visits > 1
    for change in (
        lambda: setattr(game, "komi", 3),
        lambda: game.play("pass", BLACK),
        game.undo,
        lambda: game.setup([0]),
    ):
        thinker.think(game, 500, lambda: False)
        change()
        assert kept() == 1


def test_a_tree_is_dropped_when_its_pass_no_longer_counts():
    model = dataclasses.replace(untrained(3, planes="minimal"), moves=ALL_MOVES)
    thinker, game = Thinker(model, knows_nothing, 3, 1, np.random.default_rng(0)), Game(3)
    thinker.think(game, 2000, lambda: False)
    game.play("pass")
    game.position["passes"] = 0
    assert thinker.think(game, 1, lambda: False).visits == 1


def test_a_kept_tree_survives_a_log_that_grows():
    config, game = SearchConfig(root="puct", simulations=300), Game(3)
    tree, rng = Search(config, "minimal", ALL_MOVES, 3, 1), np.random.default_rng(0)
    for room in (2, 100):
        tree.run(Game.stack([game], room), knows_nothing, rng)
        check_tree(tree.forest)
        tree.keep()
