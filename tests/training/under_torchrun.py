"""Run by torchrun for `test_torchrun.py`: steps in each mode, beside one process's on the same batches."""

import sys

import numpy as np
import torch

from alphazero.blocks import register_block
from tests.helpers import CPU
from training import learner as learner_module
from training import train
from training.config import RunConfig
from training.corpus import read_corpus
from training.examples import Examples
from training.learner import Learner
from training.parallel.crew import with_crew
from training.parallel.pipeline import PipelineLearner
from training.parallel.synchronous import CrewLearner, SynchronousLearner
from training.planning import first_model
from training.recipe import build_config

learner_module.training_precision = lambda _: torch.float32
register_block("mine")(lambda config: torch.nn.Conv2d(config.filters, 5, 1))


def without_batch_statistics(kind):
    def build(self, *arguments):
        kind.__init__(self, *arguments)
        self._mode = False
        self.network.eval()

    return type(f"Fixed{kind.__name__}", (kind,), {"__init__": build})


FixedSynchronousLearner, FixedPipelineLearner = map(without_batch_statistics, (SynchronousLearner, PipelineLearner))


def compare(crew, kind, rows, settings, fixed_norms=True):
    config = build_config(
        RunConfig, {"size": 5, "network.blocks": 3, "network.filters": 8, "learner.batch": rows} | settings
    )
    examples, network = Examples(config, config.game, read_corpus(sys.argv[1]).records), first_model(config).network
    batches = [examples.sample(rows, np.random.default_rng(seed)) for seed in range(3)]
    alone = Learner(network, config.optimizer, config.loss, CPU, fixed_norms=fixed_norms)
    alone.step(batches[0], 1.0)
    shared = crew.build(CrewLearner.NAME, kind, network, config)
    shared.restore(*alone.pack())
    start = alone.pack()[0]["weights/trunk.stem.0.weight"].copy()
    exact = config.optimizer.name != "muon"  # Muon rounds to bfloat16, which would compound over several steps
    for batch in batches[1 : 3 if exact else 2]:
        alone.step(batch, 1.0)
        shared.step(batch, 1.0)
    smaller = batches[
        0
    ]._replace(  # as when a run moves to another board
        planes=batches[0].planes[:, :4, :4].copy(),
        **{name: getattr(batches[0], name)[:, :17].copy() for name in ("considered", "policy")},
        ownership=batches[0].ownership[:, :16].copy(),
    )
    for each in (alone, shared) if exact and config.network.heads == "pooled" else ():
        each.step(smaller._replace(considered=np.ones_like(smaller.considered)), 1.0)
    expected, actual = alone.pack()[0], shared.pack()[0]
    assert np.abs(expected["weights/trunk.stem.0.weight"] - start).max() > 0
    # With momentum and no decay, the optimizer's state is the sum of the gradients, so this compares those too.
    assert actual.keys() == expected.keys()
    tolerance = 2e-4 if exact else 2e-3
    for name in expected:
        scale = np.abs(expected[name]).max() if exact else 1
        np.testing.assert_allclose(actual[name], expected[name], atol=tolerance * scale + 1e-8, err_msg=name)


def job(crew):
    plain = {"optimizer.name": "momentum", "optimizer.weight_decay": 0.0}
    for settings in (plain, {}):
        compare(crew, FixedSynchronousLearner, 33, settings)
        compare(crew, FixedPipelineLearner, 32, settings)
    print("synchronous equals one process")
    for block in ("preact", "bottleneck", "wide", "pyramid", "plain"):
        compare(crew, FixedPipelineLearner, 32, plain | {"network.block": block})
    compare(
        crew,
        PipelineLearner,
        32,
        plain | {"cluster.microbatches": 1, "network.heads": "flat", "loss.ownership": 0},
        False,
    )
    print("the pipeline equals one process")
    return True


if __name__ == "__main__":
    with_crew("cpu", 1, lambda hardware: job(hardware.crew))
    report = train("own-block", settings={"network.block": "mine", "learner.batch": 16}, size=5, games=20, device="cpu")
    sys.stdout.write(f"reported {report.progress.games}\n")
