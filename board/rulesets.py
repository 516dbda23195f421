"""The rules that people name, as far as they differ in what is legal and in how a game is counted."""

import re
from typing import NamedTuple


class Ruleset(NamedTuple):
    name: str
    sgf_name: str
    ko: str = "positional"
    suicide: bool = False
    territory: bool = False  # count territory and prisoners, not area
    removes_dead: bool = True  # the players agree on dead stones, and need not capture them
    free_stones: int | None = None  # White gets a point for each handicap stone past these; None for no points

    def handicap_points(self, handicap: int) -> int:
        return 0 if self.free_stones is None or handicap < 2 else handicap - self.free_stones


AREA = Ruleset("area", "Tromp-Taylor", removes_dead=False)
RULESETS = {
    rules.name: rules
    for rules in (
        AREA,
        Ruleset("tromp-taylor", "Tromp-Taylor", suicide=True, removes_dead=False),
        Ruleset("chinese", "Chinese", free_stones=0),
        Ruleset("japanese", "Japanese", ko="simple", territory=True),
        Ruleset("korean", "Korean", ko="simple", territory=True),
        Ruleset("aga", "AGA", ko="situational", free_stones=1),
        Ruleset("new-zealand", "NZ", ko="situational", suicide=True),
    )
}
_OTHER_NAMES = {
    "tromp-taylor": ["tt"],
    "chinese": ["cn", "chinese-ogs", "chinese-kgs", "stone-scoring", "goe", "ing"],
    "japanese": ["jp", "japan"],
    "korean": ["ko"],
    "aga": ["bga", "aga-button"],
    "new-zealand": ["nz"],
}
_BY_ANY_NAME = RULESETS | {other: RULESETS[name] for name, others in _OTHER_NAMES.items() for other in others}


def find_ruleset(name: str | Ruleset, default: Ruleset | None = None) -> Ruleset:
    """The rules by any usual spelling. Raises ValueError for an unknown name, unless there is a default."""
    found = name if isinstance(name, Ruleset) else _BY_ANY_NAME.get(re.sub("[ _]", "-", name.strip().lower()), default)
    if found is None:
        raise ValueError(f"the rules must be one of {', '.join(RULESETS)}, not {name!r}")
    return found
