import html
import json
import re
import subprocess
import sys
from itertools import permutations

import pytest

from samplesize_core import BinaryScenario, MeanSlope, simulated_size
from samplesize_core.cli.main import main

WORKED = "binary --prevalence 0.174 --c-statistic 0.89 --parameters 24"
CONTINUOUS = "continuous --r2 0.35 --mean 120 --sd 18 --parameters 12"
FREQUENCIES = (
    "--event-fraction 0.4",
    "--risk 0.3 --timepoint 3 --mean-follow-up 4",
    "--rate 0.1 --timepoint 2 --mean-follow-up 3",
)


@pytest.fixture
def run_command(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda command: (main(command.split()), *capsys.readouterr())


def run_json(run_command, command):
    status, out, _ = run_command(command + " --json")
    assert status == 0
    return json.loads(out)


def test_size_agrees_with_python(run_command):
    data = run_json(run_command, f"size {WORKED} --mape 0.05 --assurance 0.8 --seed 3")
    scenario = BinaryScenario(prevalence=0.174, c_statistic=0.89, parameters=24)
    assert data["simulated"]["slope"]["n"] == simulated_size(scenario, MeanSlope(0.9), seed=3).n
    assert set(data["simulated"]) == {"slope", "stability", "mape", "assurance"}
    assert set(data["formulae"]) >= {"n", "shrinkage_n", "optimism_n", "overall_risk_n", "mape_n"}
    assert (
        f"You need {data['simulated']['slope']['n']:,} patients"
        in run_command(f"size {WORKED} --seed 3")[1]
    )


def test_the_other_outcomes_give_rileys_numbers(run_command):
    survival = "--rate 0.065 --mean-follow-up 2.07 --timepoint 2 --r2-cox-snell 0.051"
    assert (
        run_json(run_command, f"size survival {survival} --parameters 30")["formulae"]["n"] == 5143
    )
    continuous = run_json(run_command, "size continuous --r2 0.3 --mean -1 --sd 2 --parameters 10")
    assert continuous["formulae"]["mean_n"] == continuous["recommended_n"] == 1079


def test_performance_has_the_fixed_keys(run_command):
    keys = (
        "mean_slope median_slope sd_slope rmsd_slope p_slope_below_0_8 p_slope_below_0_9 "
        "p_slope_acceptable mean_c p_c_within_0_02 mean_mape sd_mape p_separated"
    )
    data = run_json(run_command, f"performance {WORKED} --n 620 --method firth")
    assert all(0 <= data[key] <= 1 and key in data["se"] for key in keys.split())


def test_the_other_questions(run_command):
    model = "binary --prevalence 0.2 --c-statistic 0.8"
    most = run_json(run_command, f"max-parameters {model} --n 600")
    assert 0 < most["recommended_parameters"] <= most["formulae"]["parameters"]
    told = run_json(run_command, f"individual {model} --parameters 5 --n 300 --at-risk 0.3")["told"]
    assert told["low"] < 0.3 < told["high"]
    methods = run_json(run_command, f"compare {model} --parameters 5 --n 150 --replicates 128")
    assert methods["mle"]["median_slope"] < methods["ridge"]["median_slope"]


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        (f"size {WORKED} --prevalence 17.4", "enter 0.174"),
        (f"size {WORKED} --c-statistic 0.5", "coin toss"),
        (f"size {WORKED} --c-statistic nan", "c_statistic"),
        (f"size {WORKED} --slope 1", "slope"),
        (f"size {WORKED} --parameters 301", "between 1 and 300"),
        (f"size {WORKED} --report out.pdf", ".docx"),
        (f"size {WORKED} --scenario absent.json", "absent.json"),
        ("size binary --prevalence 0.05 --r2-cox-snell 0.5 --parameters 5", "maximum"),
        (
            "size survival --rate 2 --mean-follow-up 3 --timepoint 1 --c-index 0.7 --parameters 5",
            "events a person",
        ),
        ("size continuous --r2 0.3 --mean 0 --sd 2 --parameters 5", "mean_margin"),
        (f"performance {WORKED}", "(n) is missing"),
        (f"performance {WORKED} --n 20", "at least 26"),
        (f"size {WORKED} --threshold 0.1", "--threshold has no effect without --report"),
        (f"size {WORKED} --slope-high off", "without --assurance"),
        (f"size {WORKED} --no-slope --precision 0.01", "without a target"),
        ("max-parameters --prevalence 0.2 --fallback --n 500 --at-risk 0.3", "--interval-width"),
        ("size counts", "counts"),
        ("", "COMMAND"),
    ],
)
def test_bad_input_exits_2_with_one_sentence(run_command, command, cause):
    status, out, error = run_command(command)
    assert (status, out, error.count("\n")) == (2, "", 1)
    assert cause in error


def test_a_study_too_large_still_shows_the_formulae(run_command, monkeypatch):
    monkeypatch.setenv("SAMPLESIZE_WORK_BUDGET", "0.1")
    status, out, error = run_command(
        "size binary --prevalence 0.001 --c-statistic 0.9 --parameters 300 --json"
    )
    data = json.loads(out)
    assert (status, data["recommended_n"]) == (2, None)
    assert data["formulae"]["n"] > 100_000
    assert "formulae" in error


def test_a_saved_scenario_reopens_and_flags_override_it(run_command):
    first = run_json(run_command, f"size {WORKED} --seed 5 --dropout 10% --save plan.json")
    assert run_json(run_command, "size --scenario plan.json") == first
    assert (
        run_json(run_command, "size --scenario plan.json --r2-cox-snell 0.288")["formulae"]["n"]
        == 662
    )


def test_help_needs_no_numpy():
    code = "import sys, samplesize_core.cli.main; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_a_saved_size_holds_no_n(run_command):
    run_json(run_command, f"size {CONTINUOUS} --save plan.json")
    status, _, error = run_command("performance --scenario plan.json")
    assert (status, "(n) is missing" in error) == (2, True)


@pytest.mark.parametrize(("saved", "flags"), list(permutations(FREQUENCIES, 2)))
def test_any_form_of_frequency_overrides_a_saved_one(run_command, saved, flags):
    command = "size survival --c-index 0.75 --parameters 5 --no-slope"
    run_json(run_command, f"{command} {saved} --save plan.json")
    expected = run_json(run_command, f"{command} {flags}")
    assert run_json(run_command, f"size --scenario plan.json {flags}") == expected


@pytest.mark.parametrize(
    ("command", "headline"),
    [
        ("performance --n 400 --slope-high off", r"400 patients support up to \d+ parameters"),
        ("max-parameters --n 400", r"400 patients support up to \d+ parameters"),
        ("individual --n 400 --interval-width 0.2", r"[\d,]+ patients \(Monte Carlo error"),
        (
            "compare --n 100 --replicates 100 --slope-high off --methods firth",
            r"\d+% by the best method here, Firth's method",
        ),
    ],
)
def test_a_report_holds_the_headline_and_names_the_fallback(
    run_command, tmp_path, command, headline
):
    parameters = "" if command.startswith("max") else "--parameters 2"
    _, out, _ = run_command(f"{command} --prevalence 0.3 --fallback {parameters} --report a.html")
    report = html.unescape((tmp_path / "a.html").read_text("utf-8"))
    assert re.search(headline, " ".join(out.split()))[0] in report
    assert "Riley's fallback" in report
    assert "no clustering" in report
