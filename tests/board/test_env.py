import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from board import BLACK, WHITE, Game
from board.symmetry import symmetries
from tests.helpers import random_game


@pytest.mark.parametrize(
    "settings", [{}, {"planes": "minimal"}, {"planes": "rich", "opponent": "random", "colour": "random"}]
)
def test_gymnasiums_checker_passes(settings):
    check_env(gymnasium.make("board:Go-v0", size=5, **settings).unwrapped)


@pytest.mark.parametrize("planes", ["zero", "minimal", "rich"])
def test_the_vector_env_follows_game_through_autoresets(planes):
    env, rng = gymnasium.make_vec("board:Go-v0", num_envs=4, size=3, komi=0, planes=planes), np.random.default_rng(0)
    (observations, info), rewards_seen = env.reset(seed=0), set()
    games = [Game(3, 0, max_moves=27) for _ in range(4)]
    for _ in range(300):
        assert env.observation_space.contains(observations)
        for game, seen, mask in zip(games, observations, info["action_mask"], strict=True):
            assert (seen == game.planes(planes)).all()
            assert game.is_over or (mask == game.legal_mask()).all()
        actions = (rng.random((4, 10)) * info["action_mask"]).argmax(1)
        observations, rewards, terminated, truncated, info = env.step(actions)
        for index, game in enumerate(games):
            if game.is_over:
                games[index], expected = Game(3, 0, max_moves=27), 0
            else:
                mover = game.to_play
                game.play(actions[index])
                expected = 0 if game.winner is None else 1 if game.winner == mover else -1
            assert (rewards[index], terminated[index], truncated[index]) == (expected, games[index].is_over, False)
        rewards_seen |= set(rewards[terminated])
    assert rewards_seen == {-1, 0, 1}


def test_planes_are_the_movers_for_both_colours():
    game, boards = Game(5), []
    for _, action in random_game(5, 20).moves:
        game.play(action)
        boards.insert(0, game.stones)
        zero, own = game.planes("zero"), game.to_play
        for age, stones in enumerate(boards[:8]):
            assert (zero[..., 2 * age] == (stones == own)).all()
            assert (zero[..., 2 * age + 1] == (stones == BLACK + WHITE - own)).all()
        assert (zero[..., 16] == (own == BLACK)).all()
        assert (game.planes("minimal") == np.dstack([zero[..., :2], game.stones == 0, zero[..., 16]])).all()
        assert (game.planes("rich")[..., :2] == zero[..., :2]).all()


@pytest.mark.parametrize("planes", ["zero", "minimal", "rich"])
def test_a_turned_game_has_the_turned_planes(planes):
    game = random_game(5, 30)
    assert len({order.tobytes() for order in symmetries(5)}) == 8
    for symmetry, order in enumerate(symmetries(5)):
        turned = Game(5)
        for _, action in game.moves:
            turned.play(int(order[action]))
        assert (turned.planes(planes) == game.planes(planes, symmetry)).all()


def test_an_illegal_action_loses():
    env = gymnasium.make("board:Go-v0", size=9)
    env.reset()
    env.step(40)
    _, reward, terminated, _, info = env.step(40)
    assert (reward, terminated, info["illegal_move"]) == (-1, True, True)


@pytest.mark.parametrize(("colour", "code"), [("black", BLACK), ("white", WHITE)])
def test_with_an_opponent_the_reward_is_the_agents(colour, code):
    env = gymnasium.make("board:Go-v0", size=5, opponent="random", colour=colour)
    (_, info), terminated = env.reset(seed=1), False
    while not terminated:
        assert info["to_play"] == code
        _, reward, terminated, _, info = env.step(25)
    assert reward == -1


def test_sizes_coexist_and_render():
    small = gymnasium.make("board:Go-v0", size=9, render_mode="ansi")
    large = gymnasium.make("board:Go-v0", size=19, render_mode="rgb_array")
    assert [env.reset()[0].shape for env in (small, large)] == [(9, 9, 17), (19, 19, 17)]
    small.step(8)
    large.step(0)
    assert small.render().splitlines()[0] == " 9 . . . . . . . . X"
    assert large.render()[10, 10].tolist() == [24, 24, 24]
