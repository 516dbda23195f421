"""Ways to run a network for search, and the choice among them."""

from alphazero.evaluators.choice import make_evaluator

__all__ = ["make_evaluator"]
