import json
import math
from pathlib import Path

import numpy as np
import pytest
import torch

from alphazero.evaluators.fp32 import Fp32Evaluator
from alphazero.model import load_model, weights_of
from alphazero.network import Prediction
from tests.helpers import TINY, needs_cuda, untrained
from training import pretrain, train
from training.assessment import as_seen_by, assess
from training.corpus import read_corpus

SMALL = {"network.blocks": 1, "network.filters": 16, "learner.batch": 64, "validation.positions": 512}


def files_in(folder):
    return {path: path.read_bytes() for path in Path(folder).iterdir()}


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=needs_cuda)])
def test_it_learns_a_runs_games_and_selfplay_goes_on_from_it(tiny_run, device):
    before = pretrain(tiny_run, "none", settings=SMALL, minutes=0, device=device).state.checks[-1].figures
    after = pretrain(tiny_run, "some", settings=SMALL, steps=150, device=device).state.checks[-1].figures
    assert after["accuracy"] > before["accuracy"] + 0.1 and after["policy_loss"] < before["policy_loss"] - 0.1
    assert json.loads(Path("some/metrics.jsonl").read_text().splitlines()[-1])["accuracy"] == after["accuracy"]
    report = train("next", settings={"selfplay.parallel_games": 8}, start_from="some", size=5, games=10, threads=1)
    assert report.progress.games == 10
    np.testing.assert_equal(*(weights_of(load_model(each).network) for each in ("some", "next/rated/0000.safetensors")))


def test_a_stopped_run_resumes_to_the_same_weights(tiny_run):
    options, steps = {"settings": SMALL, "steps": 30, "threads": 1, "device": "cpu"}, []
    stopped = pretrain(tiny_run, "broken", on_progress=steps.append, stop=lambda: len(steps) == 12, **options)
    assert (stopped.state.steps, stopped.state.done) == (12, 0.4)
    pretrain(tiny_run, "broken", **options)
    pretrain(tiny_run, "whole", **options)
    torch.testing.assert_close(*(load_model(name).network.state_dict() for name in ("broken", "whole")))
    assert pretrain(tiny_run, "whole", steps=35).state.steps == 35


def test_other_settings_games_or_runs_are_refused_with_nothing_lost(tiny_run):
    pretrain(tiny_run, "done", settings=SMALL, steps=2)
    train("other", settings=TINY, games=10, threads=1)
    kept, model = files_in("done"), Path("other/model.safetensors").read_bytes()
    with pytest.raises(ValueError, match=r"has network\.blocks = 1, not 2"):
        pretrain(tiny_run, "done", settings={"network.blocks": 2})
    with pytest.raises(ValueError, match="learned from other games"):
        pretrain("other", "done")
    with pytest.raises(ValueError, match="no checkpoint"):
        train("done", games=1)
    with pytest.raises(ValueError, match="this command did not write"):
        pretrain(tiny_run, "other")
    with pytest.raises(ValueError, match="not a file or a folder"):
        pretrain("absent", "new")
    assert (files_in("done"), Path("other/model.safetensors").read_bytes()) == (kept, model)
    assert not Path("new").exists()


def test_a_recipe_lends_its_network_and_the_games_their_size(tiny_run):
    config = pretrain(tiny_run, "run", "zero", SMALL, steps=2).config
    assert (config.size, config.network.heads, config.optimizer.name) == (5, "flat", "momentum")


def test_divergence_is_reported(tiny_run):
    with pytest.raises(FloatingPointError, match="diverged"):
        pretrain(tiny_run, "run", settings=SMALL | {"optimizer.name": "sgd", "optimizer.learning_rate": 1e30}, steps=9)


def test_the_assessment_of_known_answers():
    Path("g.sgf").write_text("(;SZ[5]RE[B+R];B[cc])")  # the centre is the same in every symmetry
    examples = as_seen_by(model := untrained(), 5, read_corpus("g.sgf").records)

    def always(action, value):
        logits = math.log(24) * torch.eye(26)[action]
        return lambda planes, komi: Prediction(logits.expand(len(komi), -1), torch.full_like(komi, value), None, None)

    assert assess(always(12, 1.0), examples, 50) == pytest.approx((1, math.log(2), 0), abs=1e-3)
    assert assess(always(0, -0.5), examples, 50) == pytest.approx((0, math.log(48), 2.25), abs=1e-3)
    assert assess(Fp32Evaluator(model.network).predict, examples, 3).policy_loss == pytest.approx(math.log(25), abs=0.2)
