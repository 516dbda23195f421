import json
import shutil

import numpy as np
import pytest

from alphazero.evaluation import Evaluation
from alphazero.model import load_model
from alphazero.rollout_model import load_any_model
from alphazero.search import Search
from alphazero.search.config import RolloutConfig, search_for_play
from alphazero.settings import MoveRule
from board import BLACK, Game
from selfplay import Bot
from selfplay.config import GameConfig
from selfplay.entrants import make_entrant
from selfplay.match import play_match
from selfplay.match_config import MatchConfig, PlayerConfig
from selfplay.records import split
from tests.helpers import CPU, alphazero, knows_nothing, needs_cuda
from training.alphago import Pipeline
from training.alphago.config import STAGES
from training.alphago.reinforce import ReinforceConfig, returns
from training.alphago.value_games import ValueConfig, play_value_games
from training.config import FitConfig
from training.examples import LastPositions
from training.workbench import Workbench

TINY = {
    "supervised": {"steps": 10, "network.blocks": 1, "network.filters": 16, "learner.batch": 64},
    "rollout": {"steps": 40, "learner.batch": 256},
    "reinforced": {"steps": 120, "batch_games": 64, "steps_per_batch": 4, "pool_every": 10, "learner.batch": 128},
    "reinforced.optimizer": {"learning_rate": 0.01, "trunk_share": 0.3},
    "value": {"positions": 600, "steps": 20, "network.blocks": 1, "network.filters": 8, "learner.batch": 64},
    "search": {"games": 2, "visits": 20},
}


@pytest.fixture(scope="module")
def trained(tiny_run, tmp_path_factory):
    pipeline = Pipeline(tiny_run, tmp_path_factory.mktemp("alphago"), settings=TINY, bench=Workbench("cpu", 1))
    return pipeline.folder, {stage: pipeline.run(stage) for stage in STAGES}


def test_each_stage_reports_its_measure_and_learns(trained):
    folder, figures = trained
    assert figures["rollout"]["accuracy"] > 0.2  # chance is about a tenth
    assert figures["reinforced"]["score_against_supervised"] > 0.6
    assert figures["value"]["positions"] >= 600 and figures["value"]["value_error"] < 1.5
    assert figures["search"]["games"] == 2
    assert [path.stem for path in sorted((folder / "reinforced" / "pool").iterdir())] == ["0001", "0002"]


def test_the_bot_and_every_policy_play_in_gtp_and_match(trained):
    players = [trained[0], *(trained[0] / stage for stage in ("supervised", "rollout", "reinforced")), "rollout"]
    for player in map(str, players):
        bot, game = Bot(player, visits=30, threads=1, resign=False), Game(5, max_moves=75)
        assert bot.analyse(game, 30).visits == (30 if player in (str(trained[0]), "rollout") else 1)
        while not game.is_over:
            game.play(bot.move(game))
        assert bot.count(game).result
    table = json.loads(
        alphazero("match", *players, "--size=5", "--games=2", "--visits=8", "--json", "--threads=1").stdout
    )
    assert (table["games"], table["forfeits"]) == (20, [])
    for player in (trained[0], "rollout"):
        replies = alphazero("gtp", "--model", player, "--visits=8", input="boardsize 5\ngenmove b\n").stdout.split()
        assert replies[:2] == ["=", "="] and Game(5).is_legal(replies[2])
    query = {"id": "q", "moves": [], "boardXSize": 5, "boardYSize": 5, "komi": 7, "rules": "chinese", "maxVisits": 50}
    assert "moveInfos" in alphazero("analysis", "--model", players[1], input=json.dumps(query) + "\n").stdout
    with pytest.raises(ValueError, match="name one of the stages"):
        load_model(trained[0])


def test_stages_resume_run_alone_and_refuse_a_changed_source(trained, tiny_run):
    shutil.copytree(trained[0], "copy")
    before = load_any_model("copy").checksum()
    options = "--stage=search", "--set=search.games=0", "--set=search.mix=0.25", "--out=copy"
    assert alphazero("alphago", tiny_run, *options).stdout.startswith("The finished bot is saved.")
    assert load_any_model("copy").config.mix == 0.25
    again = Pipeline(tiny_run, "copy", settings=TINY, bench=Workbench("cpu", 1))
    assert {stage: again.run(stage) for stage in STAGES} == trained[1]
    assert load_any_model("copy").checksum() == before
    longer = Pipeline(
        tiny_run, "copy", settings=TINY | {"reinforced.steps": 124, "supervised.steps": 11}, bench=Workbench("cpu", 1)
    )
    assert longer.run("reinforced")["steps"] == 124 and longer.run("supervised")["steps"] == 11
    with pytest.raises(ValueError, match="other games or models"):
        longer.run("reinforced")
    with pytest.raises(ValueError, match="supervised must finish first"):
        Pipeline(tiny_run, "new").run("value")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"minutes": 3}, "each begins with one of"),
        ({"value.network.planes": "rich"}, "cannot be set"),
        ({"reinforced.objective": "best"}, "reinforced: objective cannot be"),
        ({"search.mix": 2}, "mix cannot be"),
    ],
)
def test_bad_settings_are_refused_before_any_stage(settings, message):
    with pytest.raises(ValueError, match=message):
        Pipeline("absent", "out", settings=settings)


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=needs_cuda)])
def test_the_papers_recipe_starts_every_stage(tiny_run, device):
    brief = {f"{stage}": {"steps": 1, "validation.positions": 16} for stage in STAGES[:4]}
    brief |= {"reinforced.batch_games": 2, "reinforced.learner.batch": 8, "value.positions": 6, "search.games": 0}
    pipeline = Pipeline(tiny_run, "out", "paper", brief, Workbench(device, 1))
    for stage in STAGES:
        pipeline.run(stage)
    bot = load_any_model("out")
    kernels = [tuple(each.shape) for each in bot.parts["priors"].network.trunk.parameters() if each.dim() == 4]
    assert kernels == [(192, 48, 5, 5), *[(192, 192, 3, 3)] * 11]
    assert (bot.config.mix, bot.config.expand_after, bot.parts["value"].planes) == (0.5, 40, "alphago-value")
    assert Game(5).is_legal(Bot(bot, visits=50, threads=1, device=device).move(Game(5)))


def test_both_objectives():
    rewards, lengths = np.array([1.0, 1.0, -1.0]), np.array([3, 1, 1])
    assert returns(ReinforceConfig(), rewards, lengths)[:, 0].tolist() == [1, 1, 1]
    assert returns(ReinforceConfig(discount=0.5), rewards, lengths)[:, 0].tolist() == [0.25, 0.5, 1]
    average = returns(ReinforceConfig(objective="average"), rewards, lengths)  # a move earns 1/5 on average
    assert (average[:, 0], average[0, 2]) == (pytest.approx([0.4, 0.6, 0.8]), pytest.approx(-1.2))


def test_a_value_example_is_the_position_after_the_random_move():
    def prefers(order):
        return lambda planes, komi: Evaluation(np.tile(np.append(100.0 * order, 0), (len(komi), 1)), komi, komi)

    # The supervised policy fills from the top, and the reinforced one from the bottom.
    config = ValueConfig(size=7, latest_random_move=0.1)
    records = play_value_games(config, prefers(-np.arange(49)), prefers(np.arange(49)), 60, np.random.default_rng(0))
    assert set(records.length) == {2, 3, 4, 5, 6}
    for record in split(records):
        *supervised, chance, reinforced = record.actions.tolist()
        assert supervised[:2] == [0, 1][: len(supervised)] and reinforced == (47 if chance == 48 else 48)
    assert len({record.actions[-2] for record in split(records)}) > 20
    record = next(record for record in split(records) if record.outcome[0])
    (game := Game(7)).play_all(record.actions[:-1])
    batch = LastPositions(FitConfig(size=7), GameConfig(), record).sample(20, np.random.default_rng(0))
    assert (batch.planes[..., :2].sum((1, 2, 3)) == np.count_nonzero(game.stones)).all()
    assert batch.value == pytest.approx(record.outcome[0] * (1 if game.to_play == BLACK else -1))


@pytest.mark.parametrize(("passer", "winner"), [(1, 1), (0, -1)])
def test_value_games_are_labelled_with_their_winner(passer, winner, monkeypatch):
    turn = iter(range(10**6))

    def draw(logits, planes, rng):
        points = planes[..., 46].reshape(len(planes), -1)
        return np.where((next(turn) % 2 == passer) | ~points.any(1), 25, points.argmax(1))

    monkeypatch.setattr("training.alphago.value_games.draw", draw)
    config = ValueConfig(size=5, latest_random_move=0.5)
    assert set(play_value_games(config, knows_nothing, knows_nothing, 20, np.random.default_rng(0)).outcome) == {winner}


def rollout_search(game, visits, evaluate, **settings):
    config = search_for_play(visits, False).model_copy(update={"leaves": 1, "score_weight": 0.0})
    search = Search(config, "minimal", MoveRule(), game.size, 1, RolloutConfig(**settings))
    return search, search.run(Game.stack([game], 100), evaluate, np.random.default_rng(0))


@pytest.mark.parametrize("threshold", [1, 5, 40])
def test_a_leaf_grows_only_after_its_visits(threshold):
    search, _ = rollout_search(Game(3), 1000, knows_nothing, expand_after=threshold)
    nodes = search.forest.nodes[0, : search.forest.states[0]["nodes"]]
    parents = set(nodes["parent"][1:]) - {0}
    own_visits = {int(nodes["visits"][at] - nodes["visits"][nodes["parent"] == at].sum()) for at in parents}
    assert own_visits == {threshold} and nodes["visits"][0] == 1000


@pytest.mark.parametrize("mix", [0, 0.5, 1])
def test_a_leafs_value_mixes_the_network_and_the_rollout(mix):
    def black_loses(planes, komi):
        return knows_nothing(planes, komi)._replace(value=np.where(planes[:, 0, 0, 3], -0.6, 0.6).astype(np.float32))

    _, result = rollout_search(Game(7, komi=-100), 200, black_loses, mix=mix, expand_after=4)
    assert result.value[0] == pytest.approx(mix - 0.6 * (1 - mix), abs=1e-5)


def test_playout_search_beats_random_play():
    ours, theirs = (make_entrant(PlayerConfig(player=name, visits=200), 5, CPU) for name in ("rollout", "random"))
    assert play_match(ours, theirs, MatchConfig(games=30, size=5, komi=0.5), 1).score > 0.85
