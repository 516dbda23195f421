"""One report on whether a device computes rightly, how fast it is, and how well it trains."""

import functools
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import torch

from alphazero.blocks import BLOCKS
from alphazero.devices import describe_device
from alphazero.evaluators import make_evaluator
from alphazero.evaluators.choice import calibration_positions
from alphazero.evaluators.fp32 import Fp32Evaluator
from alphazero.evaluators.int8 import disagreement
from alphazero.model import Model
from alphazero.network import Network
from alphazero.settings import MoveRule, NetworkConfig
from alphazero.storage import write_atomically
from selfplay.speed import speed_figures
from training.batches import empty_batch
from training.closing import play_gnugo
from training.config import DEFAULT_LOSS, OptimizerConfig
from training.history import History
from training.learner import Learner
from training.run import train
from training.workbench import Workbench

_SIZE, _CPU = 9, torch.device("cpu")
_LEAST_GRADIENT_COSINE = 0.95  # bfloat16 through a few blocks stays well above this
_GNUGO_GAMES = 40
Finding = tuple[bool, str]


def lived_in(config: NetworkConfig, size: int, seed: int) -> Model:
    """A model whose norms, komi weights and heads have left their first values, which would hide faults."""
    with torch.random.fork_rng([]), torch.no_grad():
        torch.default_generator.manual_seed(seed)
        model = Model(Network(config, size), MoveRule())
        for name, weights in model.network.named_parameters():
            weights.add_(torch.randn_like(weights), alpha=0.2 if weights.dim() == 1 or "points" in name else 0)
        inputs = [torch.from_numpy(array[:16]) for array in calibration_positions(model, size)]
        for _ in range(30):
            model.network(*inputs)
    model.network.eval()
    return model


def check_block(block: str, device: torch.device) -> Iterator[Finding]:
    evaluator, matches, config = None, [], NetworkConfig(block=block, blocks=3)
    for model in (lived_in(config, _SIZE, seed) for seed in (0, 1)):  # the second arrives as new weights
        evaluator = make_evaluator(model, _SIZE, device, reuse=evaluator)
        planes, komi = calibration_positions(model, _SIZE)
        for rows in (slice(61), slice(-13, None)):
            expected = Fp32Evaluator(model.network)(planes[rows], komi[rows])
            matches.append(disagreement(evaluator(planes[rows], komi[rows]), expected) < 1)
    batch, rng = empty_batch(len(komi), _SIZE, 1)._replace(planes=planes, komi=komi), np.random.default_rng(0)
    batch.policy[:, 0], batch.counted[:] = 1, 1
    batch.value[:], batch.ownership[:] = rng.uniform(-1, 1, len(komi)), rng.uniform(-1, 1, batch.ownership.shape)
    gradients = []
    for where in (device, _CPU):
        (learner := Learner(model.network, OptimizerConfig(), DEFAULT_LOSS, where)).find_gradients(batch)
        gradients.append(
            torch.cat([w.grad.flatten().cpu() for w in learner.network.parameters() if w.grad is not None])
        )
    cosine, name = float(torch.cosine_similarity(gradients[0], gradients[1], 0)), evaluator.name if evaluator else ""
    yield all(matches), f"`{block}`: {name} agrees with the CPU's fp32 on {sum(matches)} of {len(matches)} batches"
    yield cosine >= _LEAST_GRADIENT_COSINE, f"`{block}`: the cosine of its gradient and the CPU's is {cosine:.4f}"


def _speeds(bench: Workbench, seconds: float) -> Iterator[Finding]:
    for figure in speed_figures(_SIZE, bench.device, bench.threads, seconds)[1].values():
        yield True, f"{figure.label}: {figure.value:,}"


def _training(bench: Workbench, folder: Path, recipe: str, minutes: float) -> Iterator[Finding]:
    report = train(folder, recipe, minutes=minutes, **bench.options(lambda progress: progress.phase))
    bench.end_if_stopped()
    last, network, rate = report.progress, report.config.network, History.read(folder).evaluation_rate()
    shape = f"`{recipe}`, {network.blocks} blocks of {network.filters}"
    yield last.steps > 0, f"{shape}: {last.games:,} games and {last.steps:,} steps in {last.seconds:.0f} s"
    yield True, f"Evaluations a second with training going on, once on its own board: {rate:,.0f}"
    bench.show("playing GNU Go", 0)
    until = time.monotonic() + min(180, 90 * minutes)
    yield True, play_gnugo(folder, report.config, bench, _GNUGO_GAMES, until)


def gpu_check(out: Path, bench: Workbench, recipe: str, minutes: float, seconds: float) -> tuple[str, bool]:
    """Write `out`/report.md. Returns its text, and whether all passed. One check's failure does not stop the rest."""
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise ValueError(f"{out} is not a new or empty folder")
    out.mkdir(parents=True, exist_ok=True)
    checks: dict[str, Callable[[], Iterator[Finding]]] = {
        **{block: functools.partial(check_block, block, bench.device) for block in BLOCKS},
        "speed": lambda: _speeds(bench, seconds),
        "training": lambda: _training(bench, out / "run", recipe, minutes),
    }
    findings, started = list[Finding](), time.monotonic()
    for at, (name, check) in enumerate(checks.items()):
        bench.show(name, at / len(checks))
        try:
            findings.extend(check())
        except Exception as error:  # whatever a driver raises belongs in the report
            findings.append((False, f"{name}: {type(error).__name__}: {' '.join(str(error).split())}"))
        bench.end_if_stopped()
    failures = sum(not passed for passed, _ in findings)
    lines = [
        f"# {describe_device(bench.device)}: {f'{failures} FAILED' if failures else 'all passed'}\n",
        f"torch {torch.__version__}, {bench.threads} threads, {time.monotonic() - started:.0f} s.\n",
        *(f"- {'' if passed else 'FAILED: '}{text}" for passed, text in findings),
    ]
    write_atomically(out / "report.md", (text := "\n".join(lines) + "\n").encode())
    return text, not failures
