"""From the `cluster` settings, and whether torchrun is there, to a learner and a source of games."""

import contextlib
from collections.abc import Iterator, Sequence

from alphazero.devices import pick_threads
from alphazero.network import Network
from selfplay.records import GameRecords
from selfplay.threads import Stop
from training.config import LearningConfig, RunConfig
from training.graphed_learner import GraphedLearner, can_be_graphed
from training.learner import Learner
from training.parallel.crew import Hardware
from training.parallel.crew_games import CrewGames
from training.parallel.synchronous import CrewLearner, SynchronousLearner
from training.turns import GameSource, LocalGames

_MOST_LOCAL_ACTORS_PER_CORE = 4  # each holds its own torch, at about 400 MB


def check_mode(config: LearningConfig, network: Network, processes: int) -> None:
    """Raises ValueError if these `cluster` settings cannot run on so many of torchrun's processes."""
    cluster, batch = config.cluster, config.learner.batch
    actors, room = cluster.workers + cluster.learners, _MOST_LOCAL_ACTORS_PER_CORE * pick_threads()
    if cluster.workers and not isinstance(config, RunConfig):
        raise ValueError("cluster.workers play games, so they are only for `train`; cluster.learners share learning")
    if cluster.address and not actors:
        raise ValueError("cluster.address needs cluster.workers or cluster.learners")
    if actors > room and not cluster.address:
        raise ValueError(f"this machine has room for {room} workers and learners, not {actors}; set cluster.address")
    if actors:
        import training.parallel.ray_cluster  # noqa: F401  (refuses if Ray is not installed)
    if cluster.learners and processes > 1:
        raise ValueError("cluster.learners learn on Ray: leave them out, or leave out torchrun")
    if cluster.pipeline and processes == 1:
        raise ValueError("cluster.pipeline needs several processes: torchrun --nproc-per-node 2 -m alphazero_app ...")
    if cluster.pipeline:
        from training.parallel.pipeline import split_tower

        split_tower(network, processes)
        if batch % cluster.microbatches or batch < 2 * cluster.microbatches:
            raise ValueError(f"learner.batch ({batch}) must split into cluster.microbatches equal parts of 2 or more")
    elif batch < 2 * processes:
        raise ValueError(f"learner.batch ({batch}) must give each of the {processes} processes 2 positions or more")


@contextlib.contextmanager
def open_cluster(config: LearningConfig) -> Iterator[None]:
    """Ray is imported only where it is asked for."""
    if config.cluster.workers or config.cluster.learners:
        from training.parallel.ray_cluster import connected

        with connected(config.cluster):
            yield
    else:
        yield


def make_learner(network: Network, config: LearningConfig, hardware: Hardware, stop: Stop) -> Learner:
    if config.cluster.learners:
        from training.parallel.asynchronous import AsynchronousLearner

        return AsynchronousLearner(network, config, hardware.device, stop)
    if hardware.crew and config.cluster.pipeline:
        from training.parallel.pipeline import PipelineLearner

        return hardware.crew.build(CrewLearner.NAME, PipelineLearner, network, config)
    if hardware.crew:
        return hardware.crew.build(CrewLearner.NAME, SynchronousLearner, network, config)
    if hardware.device.type == "cuda" and can_be_graphed(config):
        return GraphedLearner(network, config, hardware.device)
    return Learner(network, config.optimizer, config.loss, hardware.device)


def make_games(
    config: RunConfig, hardware: Hardware, seed: Sequence[int], unfinished: Sequence[GameRecords]
) -> GameSource:
    if config.cluster.workers:
        from training.parallel.ray_games import RayGames

        return RayGames(config, hardware.device, seed)
    if hardware.crew:
        return hardware.crew.build(CrewGames.NAME, CrewGames, config, seed, unfinished)
    return LocalGames(config, hardware.device, hardware.threads, seed, unfinished)
