"""Asynchronous data parallel: learners on Ray pull weights from a parameter server, and push gradients to it."""

import copy
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import torch

from alphazero.model import load_weights, weights_of
from alphazero.network import Network
from selfplay.threads import Stop
from training.batches import Batch
from training.config import LearningConfig
from training.learner import Learner, Packed
from training.parallel.fleet import Fleet
from training.parallel.ray_cluster import Registries, actor_resources, ray, registries, set_up_actor

Arrays = dict[str, np.ndarray]


class Pushed(NamedTuple):
    losses: np.ndarray
    staleness: int  # updates between the pull and the push
    refusals: int  # earlier tries at this batch, which were too stale


class ParameterServer:
    """Holds the weights and the optimizers. It refuses a gradient from more than `limit` updates ago."""

    def __init__(self, network: Network, config: LearningConfig, limit: int, sent: Registries) -> None:
        self._learner = Learner(network, config.optimizer, config.loss, set_up_actor(sent, 1))
        self._limit, self._version = limit, 0

    def pull(self) -> tuple[int, Arrays]:
        return self._version, weights_of(self._learner.network)

    def push(self, version: int, changes: Arrays, rate_factor: float) -> int | None:
        """`changes` has each weight's gradient, and batch norm's new statistics. Returns the staleness, if taken."""
        if (staleness := self._version - version) > self._limit:
            return None
        for name, tensor in self._learner.network.state_dict(keep_vars=True).items():
            if name in changes and tensor.requires_grad:
                tensor.grad = torch.empty_like(tensor).copy_(torch.tensor(changes[name]))
            elif name in changes:
                tensor.copy_(torch.tensor(changes[name]))
        self._learner.update(rate_factor)
        self._version += 1
        return staleness

    def optimizer_state(self) -> Packed:
        return self._learner.optimizer_state()

    def restore(self, packed: Packed) -> None:
        self._learner.restore(*copy.deepcopy(packed))  # Ray's arrays are read-only


class GradientWorker:
    def __init__(self, network: Network, config: LearningConfig, server: Any, sent: Registries) -> None:
        self._learner = Learner(network, config.optimizer, config.loss, set_up_actor(sent, config.cluster.threads))
        self._server = server

    def learn(self, examples: Batch[np.ndarray], rate_factor: float) -> Pushed:
        """A refused batch is tried again on newer weights, so none is lost."""
        network, examples, refusals = self._learner.network, copy.deepcopy(examples), 0
        while True:
            version, weights = ray.get(self._server.pull.remote())
            load_weights(network, copy.deepcopy(weights))
            losses = self._learner.find_gradients(examples)
            tensors = {name: each.grad for name, each in network.named_parameters()} | dict(network.named_buffers())
            changes = {name: tensor.cpu().numpy() for name, tensor in tensors.items() if tensor is not None}
            if (staleness := ray.get(self._server.push.remote(version, changes, rate_factor))) is not None:
                return Pushed(losses.cpu().numpy(), staleness, refusals)
            refusals += 1


class AsynchronousLearner(Learner):
    """`step` returns once a learner has taken the batch. Once `stop` is true, it no longer waits for one to start."""

    def __init__(self, network: Network, config: LearningConfig, device: torch.device, stop: Stop) -> None:
        super().__init__(network, config.optimizer, config.loss, device)
        cluster, self._stop = config.cluster, stop
        self._limit = 2 * cluster.learners if cluster.max_gradient_staleness is None else cluster.max_gradient_staleness
        # Beside the run itself, so that losing any other node cannot lose the weights.
        here = {"ray.io/node-id": ray.get_runtime_context().get_node_id()}
        server = ray.remote(ParameterServer).options(num_cpus=0, label_selector=here)
        self._server: Any = server.remote(network, config, self._limit, registries())
        worker = ray.remote(GradientWorker).options(**actor_resources(cluster, device))
        self._fleet = Fleet(cluster.learners, lambda _: worker.remote(network, config, self._server, registries()))
        self._waiting: list[tuple[Batch[np.ndarray], float]] = []
        self._is_behind = False
        self._pushes = self._staleness = self._most_staleness = self._refusals = 0

    def step(self, examples: Batch[np.ndarray], rate_factor: float) -> None:
        self._waiting.append((examples, rate_factor))
        self._is_behind = True
        self._hand_out(until_done=False)

    def _hand_out(self, until_done: bool) -> None:
        fleet = self._fleet
        while self._waiting or (until_done and fleet.busy):
            if self._waiting and fleet.idle and fleet.busy <= self._limit:  # any more would only be refused
                fleet.send(lambda actor: actor.learn.remote(*self._waiting[0]), self._waiting[0])
                del self._waiting[0]
            elif not fleet.alive and self._stop():
                return
            else:
                self._take_replies()

    def _take_replies(self) -> None:
        try:
            replies = list(self._fleet.replies())
        except ray.exceptions.RayError:
            raise ConnectionError("the parameter server has died; the same command resumes") from None
        for _, job, pushed in replies:
            if pushed is None:
                self._waiting.insert(0, job)
                continue
            self.note_losses(torch.tensor(pushed.losses))
            self._pushes, self._staleness = self._pushes + 1, self._staleness + pushed.staleness
            self._most_staleness = max(self._most_staleness, pushed.staleness)
            self._refusals += pushed.refusals

    def _ask(self, reference: Any) -> Any:
        try:
            return copy.deepcopy(ray.get(reference))
        except ray.exceptions.RayActorError:
            raise ConnectionError("the parameter server has died; the same command resumes") from None

    def catch_up(self) -> None:
        if self._is_behind:
            self._hand_out(until_done=True)
            load_weights(self.network, self._ask(self._server.pull.remote())[1])
            self._is_behind = False

    def optimizer_state(self) -> Packed:
        arrays, numbers = self._ask(self._server.optimizer_state.remote())
        return arrays, numbers

    def restore(self, arrays: Mapping[str, np.ndarray], numbers: Mapping[str, Any]) -> None:
        self._ask(self._server.restore.remote((arrays, numbers)))
        self._is_behind = True

    def figures(self) -> dict[str, float]:
        return {
            "learners": self._fleet.alive,
            "mean_gradient_staleness": round(self._staleness / max(1, self._pushes), 3),
            "most_gradient_staleness": self._most_staleness,
            "refused_gradients": self._refusals,
        }

    def close(self) -> None:
        self._fleet.close()
        ray.kill(self._server)
