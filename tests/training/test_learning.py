import json
from pathlib import Path

import numpy as np
import pytest
import torch

import training
from alphazero.blocks import BLOCKS
from alphazero.model import load_model, weights_of
from alphazero.search.config import search_for_play
from board import BLACK, Game
from board.symmetry import symmetries
from selfplay import Bot
from selfplay.entrants import model_entrant
from selfplay.match import play_match
from selfplay.match_config import MatchConfig
from selfplay.records import join, split, to_game
from selfplay.resignation import NEVER, ResignationTuner
from tests.helpers import CPU, TINY, needs_cuda
from training import train
from training.examples import Examples
from training.learner import Learner
from training.losses import LOSSES
from training.optimizers import OPTIMIZERS
from training.planning import first_model, plan_new_run
from training.recipe import read_recipe
from training.run_folder import RunFolder
from training.window import Window

every_optimizer = pytest.mark.parametrize("name", ["sgd", "momentum", "adagrad", "adam", "muon"])


def stored(run):
    folder = RunFolder(run)
    checkpoint = folder.load()
    return checkpoint.config, join(list(folder.games.newest_first(checkpoint.state.shards))[::-1])


def test_a_small_board_really_learns():
    report = train(
        "run", settings=TINY | {"network.blocks": 2, "network.filters": 16, "learner.batch": 128}, games=900, threads=1
    )
    new, old = (
        model_entrant("", m, search_for_play(8, False), 5, CPU) for m in (load_model("run"), first_model(report.config))
    )
    assert play_match(new, old, MatchConfig(games=100, size=5), 1).score >= 0.75


@every_optimizer
@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda:0", marks=needs_cuda)])
def test_each_optimizer_lowers_the_loss_and_resumes_exactly(tiny_run, name, device):
    config, games = stored(tiny_run)
    (window := Window(config)).add(games, games.positions)
    batch, optimizer = window.sample(64, np.random.default_rng(0)), type(config.optimizer)(name=name)
    learner, resumed = (
        Learner(first_model(config).network, optimizer, config.loss, torch.device(device)) for _ in "ab"
    )
    before = sum(learner.measure(batch).values())
    for _ in range(40):
        learner.step(batch, 1.0)
    assert sum(learner.measure(batch).values()) < before - 0.2
    resumed.restore(*learner.pack())
    for each in (learner, resumed):
        each.step(batch, 1.0)
    torch.testing.assert_close(resumed.network.state_dict(), learner.network.state_dict(), atol=1e-3, rtol=0)


@needs_cuda
@every_optimizer
def test_a_run_on_the_gpu_resumes_on_the_cpu(name):
    assert train("run", settings=TINY | {"optimizer.name": name}, games=50, device="cuda").progress.evaluator == "cuda"
    assert train("run", games=80, device="cpu").progress.games == 80


def test_targets_are_the_movers_and_turn_with_the_board(tiny_run):
    config, games = stored(tiny_run)
    config = config.model_copy(update={"learner": config.learner.model_copy(update={"value_lambda": 1.0})})
    record = next(game for game in split(games) if game.outcome[0])
    finished, upright = to_game(record, 5, config.game), Examples(config, config.game, record).everything()
    game = Game(5, finished.komi)
    for row, (colour, action) in enumerate(finished.moves):
        sign = 1 if colour == BLACK else -1
        assert (upright.planes[row] == game.planes(config.network.planes)).all()
        assert (upright.value[row], upright.komi[row]) == (sign * np.sign(finished.score()), -sign * game.komi)
        assert (upright.ownership[row] == sign * finished.ownership().ravel()).all()
        assert upright.policy[row][game.legal_mask()].sum() == pytest.approx(1, abs=1e-5)
        game.play(action)

    def key(planes, policy, ownership):
        return planes.tobytes(), policy.tobytes(), ownership.tobytes()

    known = {
        key(planes.reshape(25, -1)[back[:-1]], policy[back], ownership[back[:-1]]): turn
        for turn, back in enumerate(symmetries(5).argsort(1))
        for planes, policy, ownership in zip(upright.planes, upright.policy, upright.ownership, strict=True)
    }
    (window := Window(config)).add(record, record.positions)
    batch = window.sample(200, np.random.default_rng(0))
    assert {known[key(*row)] for row in zip(batch.planes, batch.policy, batch.ownership, strict=True)} == set(range(8))


def test_the_resignation_threshold_keeps_errors_under_its_rate(tiny_run):
    rng, tuner, template = np.random.default_rng(0), ResignationTuner(0.05), split(stored(tiny_run)[1])[0]
    template = template._replace(played_out=np.array([True]))
    assert tuner.threshold() == NEVER
    for _ in range(2000):
        outlook = rng.uniform(-1, -0.4)  # Black's, and well calibrated
        outcome = 1 if rng.random() < (1 + outlook) / 2 else -1
        tuner.add(template._replace(outlook=np.array([outlook, 0.9]), outcome=np.array([outcome])), tuner.threshold())
    assert -0.96 < tuner.threshold() < -0.72  # errors average 5% at -0.8
    assert 0.01 < tuner.wrong_share < 0.06


@pytest.mark.parametrize(("threshold", "passes"), [(0.45, True), (0.55, False)])
def test_the_zero_recipe_gates_and_resigns(threshold, passes):
    # At this komi White always wins, so every gating match is level and Black learns to give up.
    gate = {"gate.every_steps": 100, "gate.games": 4, "gate.simulations": 2, "gate.threshold": threshold}
    games = {"game.komi": 40, "search.simulations": 8, "selfplay.played_out_share": 0.5, "learner.reuse": 3}
    progress = train("run", "zero", TINY | gate | games, games=250, threads=1).progress
    assert progress.gates_held == progress.steps // 100 > 0
    assert progress.gates_passed == progress.gates_held * passes
    assert (load_model("run").games > 0) == passes
    assert progress.recent_games["resigned"] > 0 or not passes


def test_the_paper_scale_network_plays_and_takes_a_step(tiny_run):
    config = plan_new_run(read_recipe("zero-paper"), CPU, 1)
    model, game = first_model(config), Game(19)
    assert 22e6 < sum(weights.numel() for weights in model.network.parameters()) < 24e6
    game.play(Bot(model, visits=3, threads=1).move(game))
    record = split(stored(tiny_run)[1])[0]
    record = record._replace(ownership=np.zeros((1, 361), np.int8), actions=np.arange(record.positions, dtype=np.int16))
    (window := Window(config)).add(record, record.positions)
    learner = Learner(model.network, config.optimizer, config.loss, CPU)
    learner.step(window.sample(2, np.random.default_rng(0)), 1.0)
    before, after = weights_of(model.network), weights_of(learner.snapshot())
    assert (before["trunk.stem.0.weight"] != after["trunk.stem.0.weight"]).any()


def test_a_researchers_own_block_optimizer_and_loss_are_used(monkeypatch):
    for registry in (BLOCKS, LOSSES, OPTIMIZERS):
        monkeypatch.setitem(registry, "mine", None)  # so that it is gone after the test
    training.register_block("mine")(lambda config: torch.nn.Conv2d(config.filters, 5, 1))
    training.register_loss("mine")(lambda prediction, batch: prediction.value.square().mean())
    training.register_optimizer("mine", 0.01)(lambda net, rate, *_: torch.optim.NAdam(net.parameters(), rate))
    settings = TINY | {"network.block": "mine", "optimizer.name": "mine", "loss.mine": 0.1}
    train("run", settings=settings, games=30, threads=1)
    train("run", games=60, threads=1)
    assert json.loads(Path("run/metrics.jsonl").read_text().splitlines()[-1])["losses"]["mine"] > 0
    assert load_model("run").network.heads.points.in_features == 5
