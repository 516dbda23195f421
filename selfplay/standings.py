"""A match's results: as data, as a table to read, and for a spreadsheet."""

import csv
import io
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from selfplay.match_folder import MATCH_VERSION, GameResult
from selfplay.ratings import Rating, fit_ratings
from selfplay.sprt import Sprt
from selfplay.tally import Tally

Standings = dict[str, Any]


def standings(names: Sequence[str], results: Sequence[GameResult], sprts: Mapping[tuple[int, int], Sprt]) -> Standings:
    """Elo is relative to the last player. A forfeit is a loss, and is also counted by itself."""
    by_pairing, by_player, forfeits = defaultdict(list), defaultdict(list), []
    for game in results:
        by_pairing[game.first, game.second].append(game.outcome)
        by_player[game.first].append((game.outcome, game.number % 2 == 0))
        by_player[game.second].append((-game.outcome, game.number % 2 == 1))
        if game.forfeit:
            loser = game.first if game.outcome < 0 else game.second
            forfeits.append({"player": names[loser], "reason": game.forfeit, "file": game.file})
    tallies = {pairing: Tally.of(outcomes) for pairing, outcomes in by_pairing.items()}
    ratings, last, players = fit_ratings(tallies, len(names)), len(names) - 1, []
    for index, name in enumerate(names):
        games = by_player[index]
        rating = ratings.gap(index, last) if games and by_player[last] else (None,) * 3
        row = {"name": name, **_figures(Tally.of([outcome for outcome, _ in games]))}
        row |= dict(zip(("elo", "elo_low", "elo_high"), rating, strict=True))
        row |= {"wins_as_black": games.count((1, True)), "wins_as_white": games.count((1, False))}
        players.append(row | {"forfeits": sum(forfeit["player"] == name for forfeit in forfeits)})
    pairings = [
        {"first": names[one], "second": names[two], **_figures(tally), "sprt": _verdict(sprts.get((one, two)))}
        for (one, two), tally in sorted(tallies.items())
    ]
    colours = {f"{colour}_wins": sum(row[f"wins_as_{colour}"] for row in players) for colour in ("black", "white")}
    duel = _figures(tallies.get((0, 1), Tally())) if len(names) == 2 else {"games": len(results)}
    return {"version": MATCH_VERSION, **duel, **colours, "players": players, "pairings": pairings, "forfeits": forfeits}


def _figures(tally: Tally) -> dict[str, Any]:
    score, low, high = (round(share, 4) for share in (tally.score, *tally.interval)) if tally.games else (None,) * 3
    return {"games": tally.games, **tally._asdict(), "score": score, "score_low": low, "score_high": high}


def _verdict(sprt: Sprt | None) -> dict[str, Any] | None:
    if sprt is None:
        return None
    state = {"accepted": sprt.accepted, "pairs": sprt.pairs, "log_ratio": round(sprt.log_ratio, 3)}
    return sprt.config.model_dump() | state


def format_standings(table: Standings) -> str:
    players, lines = table["players"], []
    places = {row["name"]: place for place, row in enumerate(players)}
    cross = [["-"] * len(players) for _ in players]
    for pairing in table["pairings"]:
        one, two, tally = places[pairing["first"]], places[pairing["second"]], [pairing[key] for key in Tally._fields]
        cross[one][two], cross[two][one] = ("-".join(map(str, counts)) for counts in (tally, tally[::-1]))
        if len(players) == 2 or pairing["sprt"]:
            lines.append(f"{pairing['first']} against {pairing['second']}: {Tally(*tally)}")
        if sprt := pairing["sprt"]:
            answer = f"{sprt[sprt['accepted']]:+g} Elo accepted" if sprt["accepted"] else "no answer yet"
            lines.append(f"SPRT, {sprt['elo0']:+g} or {sprt['elo1']:+g} Elo: {answer} after {sprt['pairs']} pairs")
    rows = [["", "Player", "Elo (95% interval)", "Score", "Wins as B", "as W", "Forfeits"]]
    rows[0] += [f"v {place + 1}" for place in range(len(players))]
    for place, row in enumerate(players):
        name, score = row["name"] if len(row["name"]) < 40 else f"{row['name'][:36]}...", f"{row['score'] or 0:.0%}"
        counts = (str(row[key]) for key in ("wins_as_black", "wins_as_white", "forfeits"))
        rows.append([str(place + 1), name, _elo_text(row, row is players[-1]), score, *counts, *cross[place]])
    reasons = Counter((forfeit["player"], forfeit["reason"]) for forfeit in table["forfeits"])
    lines += [f"{name} forfeited {count}: {reason}" for (name, reason), count in reasons.most_common(10)]
    colours = f"Black won {table['black_wins']} and White {table['white_wins']}, of {table['games']} games."
    return "\n".join([format_grid(rows), f"The cross table is won-drawn-lost. {colours}", *lines])


def format_grid(rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def _elo_text(row: Mapping[str, Any], is_anchor: bool) -> str:
    if row["elo"] is None or is_anchor:
        return "0 (anchor)" if is_anchor else "-"
    if row["score"] in (0, 1):
        return f"at least {row['elo_low']:+.0f}" if row["score"] else f"at most {row['elo_high']:+.0f}"
    return str(Rating(row["elo"], row["elo_low"], row["elo_high"]))


def as_csv(rows: Sequence[Mapping[str, Any]]) -> str:
    """With a byte order mark, for Excel. Text that a spreadsheet would run, or read as a number, gets a `'`."""
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(rows[0] if rows else ())
    for row in rows:
        writer.writerow(f"'{v}" if isinstance(v, str) and v and not v[0].isalpha() else v for v in row.values())
    return f"\ufeff{text.getvalue()}"
