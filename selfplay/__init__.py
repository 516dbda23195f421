"""Players, self-play games, game records, matches and ratings. Importing this package does not import torch."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from selfplay.bot import Bot

__all__ = ["Bot"]


def __getattr__(name: str) -> Any:
    if name != "Bot":
        raise AttributeError(name)
    from selfplay.bot import Bot

    return Bot
