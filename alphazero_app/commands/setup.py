import sys
from argparse import Namespace

from alphazero.model_file import ROLLOUT_NAME, find_model
from alphazero_app.console import command_line, python_arguments
from selfplay.levels import find_level


def run(options: Namespace) -> int:
    find_level(options.level)
    name = options.model if options.model in (None, ROLLOUT_NAME) else str(find_model(options.model).absolute())
    model = ["--model", name] if name else []
    engine = [*python_arguments(), "gtp", *model, *(["--level", str(options.level)] if options.level else [])]
    # These three split the line themselves, and all of them know double quotes.
    program, arguments = _quoted(sys.executable), " ".join(map(_quoted, [*engine, "--rules", "chinese"]))
    print(f"Sabaki: Engines > Manage Engines > Add\n  Path:      {sys.executable}\n  Arguments: {arguments}\n")
    print(f"Lizzie: Settings > Engine > Default Engine\n  {program} {arguments}\n")
    print(f"GoGui: Program > New Program > Command\n  {program} {arguments}\n")
    print("KaTrain: General & Engine Settings > Custom command")
    print(f"  {command_line(sys.executable, *python_arguments(), 'analysis', *model)}")
    return 0


def _quoted(word: str) -> str:
    return f'"{word}"' if " " in word or "'" in word else word
