"""Every subcommand's options."""

from argparse import ArgumentParser
from typing import Any, NoReturn

from alphazero_app import __version__

_RULES = "area, tromp-taylor, chinese, japanese, korean, aga or new-zealand"


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message} (see --help)\n")


def build_parser() -> ArgumentParser:
    parser = _Parser(prog="alphazero", description="Train, play and measure an AlphaGo Zero.")
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    playing = _play, _gtp, _setup, _analyze, _analysis, _match
    compressing = _quantize, _distill, _prune, _export
    for define in (
        _train,
        *playing,
        _report,
        _export_games,
        _pretrain,
        _compare,
        *compressing,
        _alphago,
        _qlearn,
        _bench,
        _gpu_check,
    ):
        name, summary = define.__name__[1:].replace("_", "-"), define.__doc__
        define(commands.add_parser(name, help=summary, description=summary).add_argument)
    return parser


def _compute(add: Any) -> None:
    add("--threads", type=int, metavar="N", help="default: the cores that this process may use")
    add(
        "--device",
        default="auto",
        help="cpu, or cuda, rocm, xpu or mps, with :N for one of several (default: cuda or rocm if it is there)",
    )


def _model(add: Any) -> None:
    add("--model", help="a model file, a run folder or a shipped name (default: the best shipped for the board)")


def _settings(add: Any) -> None:
    add("--set", action="append", default=[], metavar="KEY=VALUE", help="change one setting; may be repeated")


def _fitting(add: Any, minutes: int) -> None:
    add("--minutes", type=float, metavar="M", help=f"of learning, over every resume (default: {minutes})")
    add("--steps", type=int, metavar="N", help="stop at this many steps; on the CPU such a run repeats exactly")
    add("--seed", type=int, metavar="S")
    _settings(add)


def _compression(add: Any, default_out: str) -> None:
    add("--out", metavar="FILE", help=f"a new file (default: {default_out})")
    add("--data", nargs="+", metavar="GAMES", help="real games, as for pretrain (default: the model plays some)")
    add("--size", type=int, metavar="N", help="of the board (default: the model's own)")
    add("--match", type=int, default=0, metavar="GAMES", help="then play the new model against the old")
    add("--visits", type=int, default=32, metavar="N", help="in that match (default: 32)")
    add("--equal-time", action="store_true", help="in that match, scale the new model's visits by its speed")
    add("--json", action="store_true", help="print one JSON object")
    _compute(add)


def _train(add: Any) -> None:
    """Train a bot by self-play. The same command again resumes."""
    add("--recipe", metavar="NAME|FILE", help="such as hour, night, gpu9, board19, zero or a TOML file")
    add("--size", type=int, metavar="N", help="of the board (default: 9)")
    add("--minutes", type=float, metavar="M", help="in all, over every resume; it sizes the network (default: 10)")
    add("--games", type=int, metavar="N", help="stop at this many games; on the CPU such a run repeats exactly")
    add("--out", metavar="DIR", help="the run's folder (default: runs/RECIPE-NxN)")
    add("--seed", type=int, metavar="S")
    add("--from", dest="start_from", metavar="MODEL", help="start from another run's weights")
    _settings(add)
    add("--print-config", action="store_true", help="print every setting as a recipe, and do not train")
    add("--no-match", action="store_true", help="leave out the closing match")
    _compute(add)


def _play(add: Any) -> None:
    """Play the bot in your browser, or in the terminal."""
    _model(add)
    add("--port", type=int, metavar="P", help="default: 8765, or any free port if that is taken")
    add("--no-browser", action="store_true", help="only print the page's address")
    add("--terminal", action="store_true", help="play here, for a machine with no screen")
    add("--size", type=int, metavar="N", help="default: 9")
    add("--colour", "--color", choices=["black", "white"], default="black", help="yours")
    add("--level", type=int, default=3, metavar="1-8", help="default: 3")
    add("--handicap", type=int, default=0, metavar="N")
    add("--komi", type=float, metavar="K")
    add("--rules", default="chinese", help=f"{_RULES} (default: chinese)")
    _compute(add)


def _gtp(add: Any) -> None:
    """Be an engine for Sabaki, Lizzie, GoGui, a server or a referee."""
    _model(add)
    add("--visits", type=int, metavar="N", help="for each move (default: spend the clock, or with none a second)")
    add("--level", type=int, metavar="1-8", help="from a beginner's opponent to full strength")
    add("--rules", default="area", help=f"{_RULES} (default: area, which captures dead stones before passing)")
    add("--ponder", action="store_true", help="think during the opponent's turn")
    add("--no-resign", action="store_true")
    add("--lag", type=float, default=0.1, metavar="SECONDS", help="kept back from each move's time (default: 0.1)")
    add("--seed", type=int, metavar="S")
    _compute(add)


def _setup(add: Any) -> None:
    """Print the lines to paste into Sabaki, Lizzie, GoGui and KaTrain."""
    _model(add)
    add("--level", type=int, metavar="1-8")


def _analyze(add: Any) -> None:
    """Review a game: win rate and score by move, and the worst mistakes."""
    add("game", metavar="GAME.sgf")
    _model(add)
    add("--visits", type=int, default=400, metavar="N", help="for each position (default: 400)")
    add("--mistakes", type=int, default=5, metavar="N", help="how many to show (default: 5)")
    add("--json", action="store_true", help="print one JSON object")
    add("--sgf", metavar="FILE", help="write the game with comments and better moves")
    add("--chart", metavar="FILE", help="write a chart, as .png, .svg or .pdf")
    _compute(add)


def _analysis(add: Any) -> None:
    """Answer analysis queries in the JSON lines that KaTrain speaks."""
    _model(add)
    _compute(add)


def _match(add: Any) -> None:
    """Play a match among models and GTP engines. The same command again resumes."""
    add(
        "players",
        nargs="+",
        metavar="PLAYER",
        help="MODEL, level:N, random, rollout, gnugo[:LEVEL], gtp:COMMAND or FILE.toml",
    )
    add("--games", type=int, metavar="N", help="for each pairing, colours alternating (default: 20)")
    add("--size", type=int, metavar="N", help="default: 9")
    add("--komi", type=float, metavar="K", help="default: 7 up to 9x9, else 7.5")
    add("--visits", type=int, metavar="N", help="for our models (default: 400, or with a clock as many as fit)")
    add("--clock", help="seconds: 300, 60+2 (Fischer), 60+3x10 (byo-yomi) or 60+30/5 (Canadian)")
    add("--gauntlet", action="store_const", const=True, help="the first player meets each of the others")
    add("--sprt", type=float, nargs=2, metavar=("ELO0", "ELO1"), help="stop once one of these leads is accepted")
    add("--opening-moves", type=int, metavar="N", help="random moves that start each pair of games (default: 2)")
    add("--timeout", type=float, metavar="SECONDS", help="for an engine's reply off the clock (default: 60)")
    add("--seed", type=int, metavar="S")
    add("--out", metavar="DIR", help="for the games and results (default: a new folder in runs/)")
    add("--json", action="store_true", help="print one JSON object")
    _compute(add)


def _report(add: Any) -> None:
    """Chart one run or several, as a web page and PNGs."""
    add("runs", nargs="+", metavar="RUN")
    add("--out", metavar="DIR", help="default: RUN/report, or runs/report for several")
    add("--watch", action="store_true", help="follow a live run until Ctrl-C")
    add("--tensorboard", action="store_true", help="also write TensorBoard logs (needs that extra)")


def _export_games(add: Any) -> None:
    """Write a run's games as SGF, and as arrays for other training code."""
    add("run", metavar="RUN")
    add("--out", metavar="DIR", help="a new or empty folder (default: RUN/export)")
    add("--format", choices=["sgf", "npz", "both"], default="both")
    add("--last", type=int, metavar="N", help="only the latest games")


def _pretrain(add: Any) -> None:
    """Train on game records. The same command again resumes."""
    add("games", nargs="+", metavar="GAMES", help="SGF files, folders, zip or tar archives, or run folders")
    add("--out", metavar="DIR", help="default: runs/pretrain-NAME, after the first of the games")
    add("--size", type=int, metavar="N", help="of the board (default: the commonest in the games)")
    add("--recipe", metavar="NAME|FILE", help="for its network, losses and optimizer")
    add("--from", dest="start_from", metavar="MODEL", help="start from this model's weights")
    _fitting(add, 10)
    _compute(add)


def _compare(add: Any) -> None:
    """Train with several settings for equal times, and tabulate and plot them. The same command again resumes."""
    add("comparison", nargs="?", metavar="NAME|FILE", help="optimizers, blocks, init, schedules, departures or TOML")
    add("--vary", action="append", default=[], metavar="KEY=A,B", help="a setting's values; repeat it for a grid")
    _settings(add)
    add("--data", nargs="+", metavar="GAMES", help="as for pretrain (default: the shipped model plays some)")
    add("--selfplay", action="store_const", const=True, help="whole self-play runs, in place of fixed games")
    add("--minutes", type=float, metavar="M", help="for each variant and seed (default: 0.25)")
    add("--seeds", type=int, metavar="N", help="default: 3")
    add("--tune-rate", action="store_const", const=True, help="first find each variant's best learning rate")
    add("--games", type=int, metavar="N", help="between each two variants, for each seed; 0 for none (default: 40)")
    add("--visits", type=int, metavar="N", help="in those games (default: 16)")
    add("--size", type=int, metavar="N", help="default: the commonest in the games, or 9")
    add("--recipe", metavar="NAME|FILE", help="that every variant starts from")
    add("--out", metavar="DIR", help="default: runs/compare-NAME")
    add("--json", action="store_true", help="print one JSON object")
    _compute(add)


def _quantize(add: Any) -> None:
    """Write a model in int8 or half precision."""
    add("model", metavar="MODEL")
    add("--precision", choices=["int8", "fp16"], default="int8")
    _compression(add, "NAME-int8.safetensors")


def _distill(add: Any) -> None:
    """Train a small student from one teacher or several. The same command again resumes."""
    add("model", metavar="TEACHER")
    add("others", nargs="*", default=[], metavar="TEACHER", help="more, for an ensemble")
    add("--temperature", type=float, default=1.0, metavar="T", help="softens both policies (default: 1)")
    add("--labels", type=float, default=0.0, metavar="SHARE", help="of the games' own targets, from 0 (default) to 1")
    add("--from", dest="start_from", metavar="MODEL", help="the student (default: a new one, half as deep)")
    _fitting(add, 2)
    _compression(add, "NAME-student.safetensors")


def _prune(add: Any) -> None:
    """Remove channels or single weights, then fine-tune. The same command again resumes."""
    add("model", metavar="MODEL")
    add("--keep", type=float, metavar="SHARE", help="remove channels down to this share of operations (default: 0.5)")
    add("--sparsity", type=float, metavar="SHARE", help="zero this share of single weights instead, and draw a curve")
    _fitting(add, 2)
    _compression(add, "NAME-pruned.safetensors, or NAME-sparse.safetensors")


def _export(add: Any) -> None:
    """Write a model as ONNX, checked against onnxruntime (needs the onnx extra)."""
    add("model", metavar="MODEL")
    _compression(add, "NAME.onnx")


def _alphago(add: Any) -> None:
    """Train the original AlphaGo, stage by stage. The same command again resumes."""
    add("games", nargs="+", metavar="GAMES", help="as for pretrain")
    add("--recipe", default="small", metavar="NAME|FILE", help="small (default), paper or a TOML file")
    add("--stage", choices=["supervised", "rollout", "reinforced", "value", "search"], help="run only this one")
    add("--out", metavar="DIR", help="default: runs/alphago-RECIPE")
    add("--size", type=int, metavar="N", help="of the board (default: the commonest in the games)")
    add("--seed", type=int, metavar="S")
    _settings(add)
    _compute(add)


def _qlearn(add: Any) -> None:
    """Q-learning through the environment, with a network or a table."""
    add("--table", action="store_true", help="learn a table, and check it against the exact values")
    add("--size", type=int, metavar="N", help="default: 5, or 2 for a table, which also fits 3")
    add("--epsilon", type=float, metavar="E", help="the share of random moves (default: 0.1, or 0.8 for a table)")
    add("--out", metavar="DIR", help="default: runs/qlearn-NxN")
    _fitting(add, 1)
    _compute(add)


def _bench(add: Any) -> None:
    """Measure this machine's speed at self-play and at thinking, beside any rivals that are here."""
    add("--size", type=int, default=9, metavar="N")
    add("--seconds", type=float, default=2.0, metavar="S", help="for each measurement (default: 2)")
    add("--katago", nargs=2, metavar=("PROGRAM", "NETWORK"), help="also time its CPU build, with g170-b6c96")
    add("--json", action="store_true", help="print one JSON object")
    _compute(add)


def _gpu_check(add: Any) -> None:
    """Check a GPU's output against the CPU's, time it, train briefly, and write a report."""
    add("--minutes", type=float, default=2.0, metavar="M", help="of training (default: 2)")
    add("--recipe", metavar="NAME|FILE", help="for that training (default: gpu9)")
    add("--out", metavar="DIR", help="default: a new folder in runs/")
    _compute(add)
