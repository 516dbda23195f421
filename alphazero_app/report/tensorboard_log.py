"""A run's metrics as TensorBoard scalars, stepped by games."""

import importlib.util
from pathlib import Path

from training.history import History


class TensorBoardLog:
    def __init__(self, folder: Path) -> None:
        if importlib.util.find_spec("tensorboard") is None:
            raise ValueError('--tensorboard needs an extra: in the checkout, run pip install ".[tensorboard]"')
        from torch.utils.tensorboard import SummaryWriter

        # Purging from step 0 hides what an earlier report wrote here.
        self._writer, self._lines = SummaryWriter(str(folder), purge_step=0), 0

    def update(self, run: History) -> None:
        for line in run.metrics[self._lines :]:
            for key, value in line.items():
                group = (
                    {f"{key}/{name}": each for name, each in value.items()} if isinstance(value, dict) else {key: value}
                )
                for name, number in group.items():
                    if isinstance(number, int | float) and name != "version":
                        self._writer.add_scalar(name, number, line["games"])
        self._lines = len(run.metrics)
        self._writer.flush()
