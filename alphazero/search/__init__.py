"""Monte Carlo tree search over many games at once, by PUCT or Gumbel."""

from alphazero.search.config import SearchConfig
from alphazero.search.search import Search, SearchResult

__all__ = ["Search", "SearchConfig", "SearchResult"]
