"""Every finding: briefly, a few in full on one seed, and all on the reporting seeds with `-m seeds`."""

from pathlib import Path

import pytest

import tegmentum as tg
from tegmentum import analysis
from tegmentum.findings import manual
from tegmentum.findings.lab import Lab
from tegmentum.findings.misses import KNOWN_MISSES
from tegmentum.findings.registry import catalogue
from tegmentum.findings.running import measure, reporting_seeds
from tegmentum.findings.scorecard import results
from tegmentum.findings.store import Store

ROOT = Path(__file__).parents[1]
FINDINGS = catalogue(["all"])
SEED = 1
"""No reporting seed: a change that was made to pass these tests would be tuned on it."""
WIDE_MARGINS = [
    "conditioning.classic",
    "conditioning.punishment",
    "conditioning.no_prediction",
    "conditioning.rest",
    "metalearning.patience",
    "metalearning.learning_rate",
    "action.bad_start",
]
"""Quick targets that are met by so much that any one seed should meet them."""
NEED_MORE_TRIALS = {
    "tobler2005",
    "bari2019",
    "jeong2022",
    "takahashi2016",
    "schweighofer2008_specificity",
    "action.passive",
    "action.worlds",
    "choice.sure_rewards",
    "choice.chosen_value",
    "choice.all_punished",
    "metalearning.nuclei",
}
"""Findings none of whose measures need be defined after a few trials."""


@pytest.mark.filterwarnings("ignore::RuntimeWarning", "ignore::scipy.optimize.OptimizeWarning")
# Another time step compiles the whole circuit again, so that finding runs only on its reporting seeds.
@pytest.mark.parametrize("name", [name for name in FINDINGS if name != "conditioning.half_step"])
def test_a_brief_run_gives_its_measures_and_draws(name):
    """With so few trials some measures are undefined, and none means anything."""
    finding = FINDINGS[name]
    # Ten times the least scale is the usual size, for which nothing more need be compiled.
    lab = Lab(SEED, set={"scale": 0.1 if name == "conditioning.tenfold" else 0.25}, brief=True)
    measured = measure({name: [SEED]}, lab, jobs=1)[name]
    if isinstance(evidence := measured.outcomes[SEED], Exception):
        raise evidence
    assert measured.logbook.seconds > 0
    means = [check["mean"] for check in results(finding, measured.outcomes)["checks"]]
    assert means and (name in NEED_MORE_TRIALS or any(mean is not None for mean in means))
    assert evidence.control or not finding.number, "a published finding needs a control"
    if evidence.control:
        assert [check.name for check in evidence.control] == [check.name for check in evidence.checks]
    if name in KNOWN_MISSES:
        assert set(KNOWN_MISSES[name].checks) <= {check.name for check in evidence.checks}
    if finding.draw:
        figure = finding.figure(evidence)
        assert all(ax.has_data() for ax in figure.axes)


@pytest.mark.parametrize("name", WIDE_MARGINS)
def test_on_one_seed(name):
    assert [check for check in FINDINGS[name].experiment(Lab(SEED)).checks if not check.holds] == []


class MissedAsKnown(Exception):
    """The only failure that a known miss is expected to have."""


def expecting_known_misses(name):
    if name not in KNOWN_MISSES:
        return name
    known = pytest.mark.xfail(reason=KNOWN_MISSES[name].cause, raises=MissedAsKnown, strict=True)
    return pytest.param(name, marks=known)


@pytest.mark.seeds
@pytest.mark.parametrize("name", [expecting_known_misses(name) for name in FINDINGS])
def test_on_the_reporting_seeds(name):
    lab = Lab(store=Store.at(ROOT / "build" / "findings"))
    outcomes = measure({name: reporting_seeds(FINDINGS[name].seeds)}, lab)[name].outcomes
    found = results(FINDINGS[name], outcomes)
    missed = {check["name"] for check in found["checks"] if not check["met"]}
    assert not found["errors"]
    if name in KNOWN_MISSES and found["verdict"] == "fail":
        assert missed == (set(KNOWN_MISSES[name].checks) or missed)
        raise MissedAsKnown(missed)
    assert found["verdict"] == "pass", missed


@pytest.mark.seeds
@pytest.mark.parametrize("name", catalogue(range(1, 16)))
def test_findings_that_rest_on_prediction_fail_without_it(name):
    assert not FINDINGS[name].experiment(Lab(SEED, lesion={"cortex:patch": 1, "association:patch": 1})).passed


@pytest.mark.xfail(reason="findings 9, 10, 15, 16, 18 and 22 are missed", raises=AssertionError, strict=True)
def test_the_known_misses_leave_twenty_published_findings_and_the_core_ones():
    numbers = {FINDINGS[name].number for name in KNOWN_MISSES}
    assert len(set(range(1, 23)) - numbers) >= 20 and not numbers & {1, 2, 3, 10, 11}


def test_the_manual_says_which_tables_are_out_of_date():
    for page, text in manual.rendered(ROOT / "docs").items():
        written = (ROOT / "docs" / page).read_text(encoding="utf-8")
        assert written == text, f"run `python -m tegmentum.findings` to write {page} again"


def test_an_arm_that_always_pays_is_learned():
    trials = tg.run(tg.doya2002(), tg.task("bandit", left=1, right=0).with_episodes(60), seed=SEED).trials
    assert (trials["action"][20:] == "left").mean() >= 0.85


@pytest.fixture(scope="module")
def in_a_bandit():
    return tg.run(tg.doya2002(), tg.task("bandit").with_episodes(60), seed=SEED).summary


def test_matrix_cells_rest_below_one_hertz(in_a_bandit):
    assert max(in_a_bandit["rest.matrix_d1"], in_a_bandit["rest.matrix_d2"]) <= 1


def test_the_nuclei_rest_at_their_recorded_rates(in_a_bandit):
    found = in_a_bandit
    assert found["no_selection"] == 0
    ranges = {
        "patch": (0, 1),
        "stn": (15, 23),
        "gpe": (56, 75),
        "snr": (59, 80),
        "raphe": (1, 5),
        "lc": (1, 3),
    }
    for name, (low, high) in ranges.items():
        assert low <= found[f"rest.{name}"] <= high, name
    # Interaction (g) outlasts the intervals of a noisy task, so these cells rest only in a quiet one.
    quiet = tg.run(tg.doya2002(), tg.task("bandit", left=0, right=0).with_episodes(15)).summary
    assert 4 <= quiet["rest.basal_forebrain"] <= 8
    assert found["rest.basal_forebrain"] < quiet["rest.basal_forebrain"]


def test_a_state_that_is_always_bad_news_keeps_near_its_value():
    fork, bad = (check.value for check in FINDINGS["action.bad_turn"].experiment(Lab(SEED)).checks)
    assert -1.6 < bad < -0.9 and abs(fork) < 0.4


def test_a_rewarded_choice_is_slow_without_the_direct_pathway_and_impossible_without_an_offer():
    task = tg.task_from({"arms": {"left": 1, "right": 0}, "iti": 1, "episodes": 30})
    trained = tg.run(tg.doya2002(), task, seed=SEED).brain
    intact, cut, unoffered = (
        tg.run(trained, task.with_episodes(8), lesion=lesion, learning=False).summary
        for lesion in ([], ["matrix_d1:snr"], ["premotor:thalamus"])
    )
    assert cut["reaction_time"] > 2 * intact["reaction_time"]
    assert (intact["no_selection"], unoffered["no_selection"]) == (0, 1)


def test_matrix_cells_add_the_value_that_the_patch_sends():
    """Both arms always pay, so neither has an advantage, and only V is left to raise the rate."""
    task = tg.task("bandit", left=1, right=1).with_episodes(30)
    fixed = {"cortex:matrix_d1.learning_rate": 0}

    def rise(**options):
        rec = tg.run(tg.doya2002(), task, set=fixed, **options).recording
        rates = analysis.rate(rec, "matrix_d1", rec.choices["time"], (0.04, 0.12))
        return rates[-10:].mean() - rates[0]

    assert rise() > 4 > abs(rise(lesion=["patch:matrix_d1"]))
