import csv
import json
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from alphazero.model import load_model
from alphazero_app.report.comparison_charts import comparison_chart
from selfplay.match_folder import GameResult
from selfplay.standings import standings
from training.comparing.config import READY, comparison_config
from training.comparing.results import field_elo, mean_and_margin
from training.comparing.trials import ComparisonRun
from training.workbench import Workbench

SMALL = {"network.blocks": 1, "network.filters": 8, "learner.batch": 32}
QUICK = {"minutes": 0.005, "seeds": 2, "games": 2, "visits": 1}


@pytest.mark.parametrize("name", READY)
def test_the_ready_made_comparisons_can_run(name):
    for selfplay in {comparison_config(name).selfplay, True}:
        assert len(ComparisonRun(comparison_config(name, selfplay=selfplay), "out").config.variants) >= 4
    assert not Path("out").exists()


def test_varied_settings_make_a_grid():
    config = comparison_config(None, ["network.block=basic, wide", "optimizer.drop_steps=[1,2],[]"])
    assert len(config.variants) == 4
    assert config.variants["block=wide, drop_steps=[1, 2]"] == {"network.block": "wide", "optimizer.drop_steps": [1, 2]}


@pytest.mark.parametrize(
    ("name", "vary", "message"),
    [
        (None, [], "from 2 to 64 variants, not 0"),
        (None, ["network.blocks=1,1"], "not 1"),
        ("blocks", [f"network.filters={','.join(map(str, range(8, 40)))}"], "not 160"),
        ("absent", [], "neither a file nor one of"),
        (None, ["minutes=1,2"], "every variant the same"),
        (None, ["validation.share=0.1,0.2"], "cannot differ"),
        (None, ["network.blok=1,2"], "did you mean network.block"),
        (None, ["network.block=basic,odd"], "block=odd: network.block must be"),
        (None, ["search.simulations=2,4"], "only with --selfplay"),
    ],
)
def test_a_bad_comparison_is_refused_before_it_starts(name, vary, message):
    with pytest.raises(ValueError, match=message):
        ComparisonRun(comparison_config(name, vary), "out")


def test_fixed_games_give_a_table_and_resume(tiny_run):
    Path("mine.toml").write_text('[variants]\n"=$a_$" = {}\n"../b".optimizer.name = "sgd"')
    config, phases = comparison_config("mine.toml", (), SMALL | {"validation.positions": 64}, **QUICK), []

    def run(config, **options):
        bench = Workbench(threads=1, show=lambda *at: phases.append(at[0]), **options)
        return ComparisonRun(config, "out", tiny_run, bench).run()

    with pytest.raises(KeyboardInterrupt):
        run(config, stop=lambda: "../b, seed-2" in phases)
    first = Path("out/1-a/seed-1/model.safetensors").read_bytes()
    results = run(config)
    assert Path("out/1-a/seed-1/model.safetensors").read_bytes() == first
    ends = [json.loads(Path(f"out/2-b/seed-{seed}/metrics.jsonl").read_text().splitlines()[-1]) for seed in (1, 2)]
    assert results.table[1]["policy_loss"] == pytest.approx(np.mean([end["policy_loss"] for end in ends]), abs=1e-4)
    assert all(end["seconds"] >= 0.3 for end in ends) and ends[0]["policy_loss"] != ends[1]["policy_loss"]
    assert results.table[0]["elo"] == -results.table[1]["elo"]
    assert [row["variant"] for row in csv.DictReader(Path("out/results.csv").read_text("utf-8-sig").splitlines())] == [
        "'=$a_$",
        "'../b",
    ]
    comparison_chart(results).savefig("chart.png")
    with pytest.raises(ValueError, match="another comparison"):
        run(config.model_copy(update={"minutes": 1}))


def test_tuning_walks_to_the_best_rate_past_divergence(monkeypatch):
    run, tried = ComparisonRun(comparison_config("optimizers"), "out"), []

    def fit(name, label, settings):
        tried.append(rate := settings["optimizer.learning_rate"])
        if rate > 0.09:
            raise FloatingPointError
        return type("Trial", (), {"figures": {"policy_loss": abs(np.log(rate / 0.024)), "value_error": 0}})

    monkeypatch.setattr(run, "_fit", fit)
    assert [run._tune(name) for name in ("sgd", "adam")] == [0.025, 0.02]
    assert len(tried) == len(set(tried)) == 11


def test_selfplay_runs_are_compared():
    settings = SMALL | {"selfplay.parallel_games": 8}
    config = comparison_config(None, ["search.simulations=1,4"], settings, selfplay=True, size=3, **QUICK)
    results = ComparisonRun(config, "out", bench=Workbench(threads=1)).run()
    assert load_model("out/2-simulations-4/seed-2").settings["search"]["simulations"] == 4
    assert results.table[0]["elo_margin"] > 100 and set(results.curves) == {"own_elo", "games"}
    comparison_chart(results).savefig("chart.png")


def test_the_interval_is_students():
    samples = [0.3, 0.5, 0.45, 0.2]
    (mean, margin), expected = mean_and_margin(samples), stats.ttest_1samp(samples, 0).confidence_interval()
    assert (mean - margin, mean + margin) == pytest.approx(expected)


def test_elo_intervals_cover_the_truth_though_seeds_differ():
    rng, truth, covered = np.random.default_rng(0), np.array([100, 0, -100]), []
    for _ in range(150):
        matches = []
        for _ in range(3):
            elo = truth + rng.normal(0, 60, 3)
            games = [
                GameResult(
                    one,
                    two,
                    number,
                    1 if rng.random() < 1 / (1 + 10 ** ((elo[two] - elo[one]) / 400)) else -1,
                    "",
                    0,
                    "",
                    "",
                )
                for one, two in ((0, 1), (0, 2), (1, 2))
                for number in range(40)
            ]
            matches.append(standings("abc", games, {}))
        found, margin = field_elo(matches)
        covered += list(np.abs(found - truth) <= margin)
    assert 0.93 < np.mean(covered) < 0.995
