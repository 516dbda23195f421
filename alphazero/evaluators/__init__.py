"""Ways to run a network for search, and the choice among them."""

from alphazero.evaluators.choice import any_evaluator, make_evaluator

__all__ = ["any_evaluator", "make_evaluator"]
