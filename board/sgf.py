"""SGF: writing games, and reading their main lines."""

import itertools

import charset_normalizer
from sgfmill import sgf, sgf_grammar, sgf_properties

from board.coordinates import from_sgfmill, to_sgfmill
from board.game import Game
from board.position import BLACK, EMPTY, WHITE

_LETTERS = {BLACK: "b", WHITE: "w"}


def write_sgf(game: Game, black: str, white: str, comment: str) -> str:
    record = sgf.Sgf_game(game.size)
    node = root = record.get_root()
    root.set("KM", game.komi)
    root.set("RU", "NZ" if game.position["suicide"] else "Chinese")
    notes = {"PB": black, "PW": white, "C": comment, "HA": game.handicap, "RE": game.result}
    for name, value in notes.items():
        if value:
            root.set(name, value)
    for is_setup, events in itertools.groupby(game.events, lambda event: event.is_setup):
        if is_setup:
            colours = {to_sgfmill(event.action, game.size): event.colour for event in events}
            node = root if node is root else record.extend_main_sequence()
            node.set_setup_stones(*([at for at in colours if colours[at] == c] for c in (BLACK, WHITE, EMPTY)))
            continue
        for event in events:
            node = node.new_child()
            if event.action == game.pass_action:
                node.set_raw(_LETTERS[event.colour].upper(), b"")  # FF[4]'s pass; sgfmill would write `tt`
            else:
                node.set_move(_LETTERS[event.colour], to_sgfmill(event.action, game.size))
    if not game.move_count and game.to_play == WHITE:
        root.set("PL", "w")
    return str(record.serialise(wrap=None).decode())


def read_sgf(source: str | bytes) -> Game:
    # Decode before parsing: the second byte of a Shift_JIS character can be a `]`.
    text = source if isinstance(source, str) else str(charset_normalizer.from_bytes(source).best() or "")
    try:
        nodes = list(sgf_grammar.main_sequence_iter(sgf_grammar.parse_sgf_game(text.encode())))
        root = {name: values[0].strip() for name, values in nodes[0].items()}
        game = Game(int(root.get("SZ") or 19), float(root.get("KM") or 0))
        game.handicap = int(root.get("HA") or 0)
        for node in nodes:
            _apply(node, game)
    except ValueError as error:
        raise ValueError(f"cannot read the SGF: {str(error) or 'a point is not on the board'}") from None
    return game


def _apply(node: dict[str, list[bytes]], game: Game) -> None:
    presenter = sgf_properties.Presenter(game.size, "UTF-8")
    black, white, empty = (
        [from_sgfmill(point, game.size) for point in sorted(presenter.interpret(name, node.get(name, [b""])))]
        for name in ("AB", "AW", "AE")
    )
    game.setup(black, white, empty)
    if black and game.handicap > 1 and not game.move_count:
        game.to_play = WHITE
    for colour, letter in _LETTERS.items():
        if node.get("PL", [b""])[0].lower() == letter.encode():
            game.to_play = colour
        for value in node.get(letter.upper(), []):
            point = sgf_properties.interpret_go_point(value.strip(), game.size)
            game.play(from_sgfmill(point, game.size), colour, force=True)
