import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from alphazero.model import load_model
from board import Game
from tests.helpers import ROOT, TINY_OPTIONS, alphazero, needs_posix, random_game


def test_help_loads_nothing_heavy():
    result = alphazero("--help", env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    assert "export-games" in result.stdout
    assert not re.search("numpy|torch", result.stderr)


@pytest.mark.skipif(sys.platform != "linux", reason="only there does torch use GNU OpenMP")
def test_waiting_threads_soon_give_up_their_cores(monkeypatch):
    monkeypatch.delenv("OMP_WAIT_POLICY")
    monkeypatch.setenv("OMP_DISPLAY_ENV", "verbose")
    assert "GOMP_SPINCOUNT = '2000'" in alphazero("train", "--print-config").stderr


def test_train_ends_with_a_match_and_a_command_that_works():
    result = alphazero("train", *TINY_OPTIONS, "--games=60", "--threads=1", "--out=my run")
    assert re.search(r"60 games, .*evals/s, policy \d", result.stderr)
    assert re.search(r"Against itself after \d+ games, at 16 visits: \d+% of 40 games", result.stdout)
    assert "GNU Go" in result.stdout
    command = result.stdout.splitlines()[-2].split(": ", 1)[1]
    assert subprocess.run(command, shell=True, input=b"showboard\n", capture_output=True).stdout.count(b" .") == 25


def test_zero_minutes_writes_the_untrained_model_and_plays_no_match():
    assert "Against" not in alphazero("train", "--minutes=0", "--size=7").stdout
    assert load_model("runs/default-7x7").games == 0
    assert json.loads(Path("runs/default-7x7/metrics.jsonl").read_text())["games"] == 0


def test_the_printed_config_is_a_recipe_that_gives_itself():
    printed = alphazero("train", "--recipe=zero", "--set=network.block=wide", "--print-config").stdout
    Path("mine.toml").write_text(printed, "utf-16")  # as PowerShell's `>` saves it
    assert alphazero("train", "--recipe=mine.toml", "--print-config").stdout == printed
    assert tomllib.loads(printed)["network"]["block"] == "wide"
    assert not Path("runs").exists()


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("train --set optimiser.name=adam", "did you mean optimizer.name"),
        ("train --size big", "invalid int"),
        ("gtp --model bad", "damaged"),
        ("gtp --device cuda:9", "not available"),
        ("gtp --level 12", "level"),
        ("match random", "from 2 to 100 players"),
        ("match random gnugo:11", "level"),
        ("match random random --clock soon", "clock"),
        ("analyze bad", "no SGF data"),
        ("report .", "not a run folder"),
        ("play --size 30", "size"),
    ],
)
def test_bad_input_gets_one_line_and_writes_nothing(command, cause):
    Path("bad").write_text("rubbish")
    result = alphazero(*command.split(), input="")
    assert (result.returncode > 0, result.stdout, result.stderr.count("\n")) == (True, "", 1)
    assert cause in result.stderr
    assert [path.name for path in Path().iterdir()] == ["bad"]


def test_match_prints_one_object_and_saves_each_game():
    table = json.loads(alphazero("match", "go9", "random", "--games=4", "--visits=4", "--out=m", "--json").stdout)
    assert (table["wins"], table["draws"], table["losses"]) == (4, 0, 0)
    assert ["RE[" in path.read_text() for path in Path("m").glob("*.sgf")] == [True] * 4


def test_analyze_writes_json_sgf_and_a_chart_but_never_over_the_game():
    Path("g.sgf").write_text(text := random_game(9, 12).to_sgf())
    review = json.loads(alphazero("analyze", "g.sgf", "--json", "--sgf=r.sgf", "--chart=r.png", "--visits=30").stdout)
    assert [turn["number"] for turn in review["turns"]] == list(range(13))
    assert 0 < len(review["mistakes"]) <= 5
    assert Game.from_sgf(Path("r.sgf").read_bytes()).moves == Game.from_sgf(text).moves
    assert Path("r.png").read_bytes().startswith(b"\x89PNG")
    assert "the game itself" in alphazero("analyze", "g.sgf", "--sgf=./g.sgf").stderr


def test_a_game_in_the_terminal():
    out = alphazero("play", "--terminal", input="e5\nE5\nZ1\nhint\nundo\nd4\nresign\nsave g.sgf\nsave g.sgf\n").stdout
    for expected in ("The bot plays", "E5 is occupied", "not a move", "Try ", "result W+R", "g.sgf exists"):
        assert expected in out
    assert Game.from_sgf(Path("g.sgf").read_bytes()).moves[0] == (1, 48)


@needs_posix
def test_the_lines_from_setup_run(tiny_run):
    shutil.copytree(tiny_run, "my run")
    lines = alphazero("setup", "--model=my run").stdout.splitlines()
    gogui, katrain = (
        lines[1 + next(i for i, line in enumerate(lines) if line.startswith(n))] for n in ("GoGui", "KaTrain")
    )
    assert (
        subprocess.run(shlex.split(gogui), input=b"gogui-rules_board_size\n", capture_output=True, cwd="/").stdout
        == b"= 5\n\n"
    )
    assert b"ready" in subprocess.run(katrain, shell=True, input=b"", capture_output=True, cwd="/").stderr


def test_the_commands_that_a_users_script_prints_know_its_block():
    Path("mine.py").write_text("""import torch, training, alphazero_app.cli
training.register_block("mine")(lambda config: torch.nn.ReLU())
alphazero_app.cli.main()""")

    def printed(*arguments):
        return subprocess.check_output([sys.executable, "mine.py", *arguments], text=True).splitlines()

    engine = printed("train", "--minutes=0", "--size=5", "--set=network.block=mine", "--out=run")[-2].split(": ")[1]
    assert subprocess.check_output(engine, shell=True, input=b"gogui-rules_board_size\n") == b"= 5\n\n"
    assert sum(str(Path("mine.py").absolute()) in line for line in printed("setup", "--model=run")) == 4
    with pytest.raises(ValueError, match="script that registers it"):
        load_model("run")


def test_a_report_overlays_runs_in_one_page(tiny_run):
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

    shutil.copytree(tiny_run, name := "R&D $x^$")
    alphazero("train", "--minutes=0", "--out=empty")
    result = alphazero("report", tiny_run, name, "empty", "--out=out", "--tensorboard")
    assert result.returncode == 0, result.stderr
    page = Path("out/report.html").read_text("utf-8")
    assert page.count('src="data:image/png') == page.count("src=") == len(list(Path("out").glob("*.png"))) == 5
    assert "R&amp;D $x^$" in page
    assert EventAccumulator("out/tensorboard/1-tiny").Reload().Scalars("losses/policy")[-1].step == 300


def test_bench_reports_its_figures():
    figures = json.loads(alphazero("bench", "--json", "--seconds=0.1", "--size=5", "--threads=1").stdout)
    assert 0 < figures["outside_network_share"] < 1 < figures["selfplay_evaluations_per_second"]
    pytest.importorskip("pyspiel")
    assert figures["steps_against_open_spiel"] > 0 < figures["playouts_against_open_spiel"]


def test_installed_outside_the_checkout_it_trains_and_plays(tmp_path):
    if not (ROOT / ".git").exists():
        pytest.skip("this is not a git checkout")
    # An install from a git address takes these same two steps.
    pip, alone = [sys.executable, "-m", "pip", "--quiet"], ["--no-deps", "--no-build-isolation"]
    subprocess.run([*pip, "wheel", *alone, f"git+{ROOT.as_uri()}"], check=True)
    subprocess.run([*pip, "install", *alone, "--target=site", *Path().glob("*.whl")], check=True)
    installed = {"env": os.environ | {"PYTHONPATH": str(tmp_path / "site")}}
    assert Path("site/alphazero_app/web/static/app.js").exists()
    assert Path("site/alphazero/models/go9.safetensors").exists()
    alphazero("train", "--recipe=zero", *TINY_OPTIONS, "--games=4", "--no-match", "--out=run", **installed)
    assert re.match(
        r"= ([A-E]\d|pass)\n", alphazero("gtp", "--model=run", "--visits=5", input="genmove b\n", **installed).stdout
    )
