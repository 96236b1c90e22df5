"""Fitting. A Q-learner stands in for the circuit wherever only the fit is under test."""

import json
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit, softmax

import tegmentum as tg
from tegmentum.analysis.choice_habits import swap_curve, switching
from tegmentum.cli import main
from tegmentum.findings.animals import mouse, page
from tegmentum.fitting import free, small_models, targets
from tegmentum.fitting.fit import plan_fit
from tegmentum.fitting.losses import LogLoss, SquaredError
from tegmentum.fitting.payoffs import inferred_blocks, payoffs
from tegmentum.fitting.search import Search
from tegmentum.fitting.split import split_rows, split_trace
from tegmentum.plots import fits

DOCS = Path(__file__).parents[1] / "docs"
ALPHA, BETA = "snc.spread", "snc.rate"  # any two parameters can carry the stand-in's
FREE = ["--free", f"{ALPHA}=0.05,0.9", "--free", f"{BETA}=1,12"]
quick = settings(max_examples=40, deadline=None, derandomize=True)


def q_learner(alpha, beta, rows, pays=None, seed=0):
    """Its probabilities on these rows; with `pays` it makes its own choices."""
    rng, table, session = np.random.default_rng(seed), [], None
    for row in rows.itertuples():
        if (row.animal, row.session) != session:
            q, session = {"L": 0.0, "R": 0.0}, (row.animal, row.session)
        left = expit(beta * (q["L"] - q["R"]))
        choice = ("L" if rng.random() < left else "R") if pays else row.choice
        reward = pays(row.Index, choice) if pays else row.reward
        if choice:
            q[choice] += alpha * (reward - q[choice])
        table.append({"choice": choice, "reward": reward, "p.L": left, "p.R": 1 - left})
    return pd.DataFrame(table, rows.index)


def animal(name, alpha, beta, trials=600, seed=0):
    rng, number = np.random.default_rng(seed), np.arange(trials)
    rows = pd.DataFrame(
        {"animal": name, "session": number * 4 // trials, "high": np.where(number // 50 % 2, "L", "R")}
    )

    def pays(row, action):
        return float(rng.random() < (0.8 if action == rows["high"][row] else 0.2))

    return rows.join(q_learner(alpha, beta, rows, pays, seed + 1)[["choice", "reward"]])


@pytest.fixture
def evaluations(monkeypatch, tmp_path):
    """Put the stand-in in the circuit's place, and list the rows of each evaluation."""
    calls = []

    def evaluate(brain, sessions, wanted, pays=None, **options):
        calls.append(sessions.rows.index)
        return SimpleNamespace(
            table=q_learner(brain.circuit[ALPHA], brain.circuit[BETA], sessions.rows, pays)
        )

    monkeypatch.setattr(targets, "evaluate", evaluate)
    monkeypatch.chdir(tmp_path)
    return calls


@pytest.fixture
def no_figures(monkeypatch):
    monkeypatch.setattr(tg.Fit, "figures", lambda self: {})


def command(*more, out="out"):
    return main(["fit", "mice.csv", "--out", out, "--jobs", "1", *more])


def test_each_animal_gets_its_estimates_scores_and_circuit_file(evaluations, capsys):
    true = {"=slow": (0.15, 6), "../fast": (0.7, 3)}
    pd.concat(animal(name, *values) for name, values in true.items()).to_csv("mice.csv", index=False)
    Path("mine.toml").write_text('remove = ["habenula"]\n[set]\nsnc.noise = 0.2\n"snc.rate" = 4\n')
    assert command(*FREE, "--column", "block=high", "--circuit", "mine.toml", "--lesion", "stn=0.5") == 0
    summary = json.loads(Path("out/fit.json").read_text())
    for name, values in true.items():
        own = summary["animals"][name]
        assert own["observations"] == {"training": 450, "held_out": 150}
        brain = tg.preset(Path("out", own["circuit"]))
        assert Path(own["circuit"]).parent == Path("animals") and brain.lesions == {"stn": 0.5}
        assert "habenula" not in brain.circuit.populations and brain.circuit["snc.noise"] == 0.2
        for parameter, value in zip((ALPHA, BETA), values, strict=True):
            estimate = own["estimates"][parameter]
            assert estimate["low"] < value < estimate["high"] < 3 * estimate["low"]
            assert brain.circuit[parameter] == estimate["value"]
        losses = {model: score["log_loss"]["held_out"] for model, score in own["scores"].items()}
        assert losses["circuit"] == pytest.approx(losses["q_learner"], abs=0.01)
        assert losses["chance"] == pytest.approx(np.log(2)) and len(losses) == 5
    assert tg.preset("out/fitted.toml").circuit[ALPHA] == summary["parameters"][ALPHA]
    assert {path.stem for path in Path("out").glob("*.png")} == {"predictions", "estimates", "free_play"}
    assert "'=slow" in Path("out/estimates.csv").read_text()
    assert "forgetting_q_learner" in capsys.readouterr().out


def test_held_out_choices_change_no_estimate(evaluations):
    table, options = animal("m", 0.4, 4, 200), {"free": {ALPHA: (0.05, 0.9)}, "evaluations": 8, "jobs": 1}
    first = tg.fit(tg.doya2002(), table, **options)
    held = (first.predictions["part"] == "held_out").to_numpy()
    assert not any(held[rows].any() for rows in evaluations[:8])
    second = tg.fit(tg.doya2002(), table.assign(choice=table["choice"].mask(held, "L")), **options)
    assert second.estimates.equals(first.estimates)
    assert second.scores["training"].equals(first.scores["training"])
    assert not second.scores["held_out"].equals(first.scores["held_out"])


def test_an_interrupted_fit_resumes_and_loses_nothing(evaluations, no_figures, monkeypatch, capsys):
    animal("m", 0.4, 4, 100).to_csv("mice.csv", index=False)
    assert command(*FREE, "--evaluations", "16", out="whole") == 0
    evaluations.clear()
    evaluate = targets.evaluate

    def interrupted(*arguments, **options):
        if len(evaluations) == 11:
            raise KeyboardInterrupt
        return evaluate(*arguments, **options)

    with monkeypatch.context() as patch:
        patch.setattr(targets, "evaluate", interrupted)
        assert command(*FREE, "--evaluations", "16") == 130
    assert "resumes" in capsys.readouterr().err
    next(Path("out/evaluations").glob("*.npy")).write_bytes(b"damaged")
    assert command(*FREE, "--evaluations", "16") == 0
    assert len(evaluations) == 16 + 1 + 2  # the damaged one again, the scoring and the free play
    assert Path("out/fit.json").read_text() == Path("whole/fit.json").read_text()

    Path("out/fitted.toml").write_text("# mine")
    assert command(*FREE, "--evaluations", "24") == 0
    assert Path("out/earlier-1/fitted.toml").read_text() == "# mine"
    assert command(*FREE, "--seed", "1") == 2 and "another table" in capsys.readouterr().err
    assert command(*FREE, out=".") == 2 and "not empty" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("options", "culprit"),
    [
        ("--free snc.rat=1,2", "snc.rate"),
        ("--free snc.rate=2", "two numbers"),
        ("--free snc.rate=5,2", "low bound"),
        ("--free snc.rate=-1,2", "from 0"),
        ("--free snc.rate=1,nan", "finite"),
        ("--free snc.cells=10,20", "shapes the network"),
        ("--free snc.rate=1,2 --free snc.rate=2,3", "twice"),
        ("--free snc.rate=1,2 --set snc.rate=3", "both set and free"),
        ("--hold-out 0", "hold_out"),
        ("--evaluations 3", "evaluations"),
        ("--trials 2", "2 observations"),
        ("--jobs 0", "jobs"),
        ("--signal sensor", "response"),
        ("--column response=dff", "dff"),
        ("--column response=reward --window 1,0", "window"),
        ("--column response=reward --align cue", "state"),
        ("--column response=reward --signal sensor --modulator dopamin", "dopamine"),
        ("--column chance.L=session --column chance.R=session", "from 0 to 1"),
        ("--baiting", "chance.L"),
    ],
)
def test_a_mistake_is_refused_before_anything_is_simulated(evaluations, capsys, options, culprit):
    animal("m", 0.4, 4, 40).to_csv("mice.csv", index=False)
    assert command(*options.split()) == 2 and culprit in capsys.readouterr().err
    assert not evaluations and not Path("out").exists()


def test_a_circuit_rewired_in_python_gets_no_file_that_would_misdescribe_it(evaluations, no_figures):
    circuit, table = tg.doya2002().remove("habenula"), animal("m", 0.4, 4, 40)
    fitted = tg.fit(circuit, table, free={ALPHA: (0.05, 0.9)}, evaluations=8, jobs=1, out="out")
    assert not Path("out/fitted.toml").exists() and "no fitted.toml" in str(fitted)
    assert fitted.brain("m").circuit == circuit.set(fitted.values)
    exec(mouse.source({"a stand-in": fitted}), written := {})
    assert written["MOUSE"] == fitted.values


def test_the_search_bears_noise_and_admits_what_it_cannot_tell():
    """Two parameters weigh two regressors, and the third does nothing."""
    errors, widths = [], []
    for seed in range(12):
        rng = np.random.default_rng(seed)
        true, regressors = rng.uniform(0.2, 0.8, 3), rng.normal(size=(2, 500))

        def predicted(point, rng=rng, regressors=regressors):
            return point[:2] ** 2 @ regressors + rng.normal(0, 0.2, 500)

        search = Search(SquaredError(predicted(true) + rng.normal(0, 0.5, 500)), np.full(3, 0.5), seed)
        for _ in range(6):
            search.tell(points := search.ask(), [predicted(point) for point in points])
        point, covariance = search.estimate()
        errors.append(point - true)
        widths.append(np.sqrt(np.diag(covariance)))
    assert np.abs(errors)[:, :2].mean() < 0.05 and np.median(widths, axis=0)[:2].max() < 0.07
    assert np.median(widths, axis=0)[2] > 0.2
    assert (np.abs(errors) < 1.96 * np.array(widths)).mean() > 0.85


def test_the_small_models_find_the_learner_that_made_the_choices():
    rng, trials = np.random.default_rng(0), 3000
    chosen, rewards, best = np.zeros(trials, int), np.zeros(trials), np.zeros(trials)
    for trial in range(trials):
        if trial % 300 == 0:
            q, last = np.zeros(3), np.zeros(3)
        p = softmax(3 * q + last + [0.5, 0, 0])
        chosen[trial] = action = rng.choice(3, p=p)
        rewards[trial], best[trial] = (
            rng.random() < (0.8 if action == trial // 40 % 3 else 0.2),
            -np.log(p[action]),
        )
        last = np.eye(3)[action]
        q = np.where(last, q + 0.5 * (rewards[trial] - q), 0.7 * q)
    loss, life = LogLoss(chosen, np.ones((trials, 3), bool)), np.arange(trials) // 300
    found = small_models.predictions(small_models.Choices(loss, rewards, 0 * life, life), life % 2 == 0)
    excess = {name: (loss.each(odds) - best)[life % 2 == 1].mean() for name, odds in found.items()}
    assert abs(excess["forgetting_q_learner"]) < 0.01 and 0 < excess["logistic_regression"] < 0.04
    assert excess["q_learner"] > 0.04


@quick
@given(
    st.lists(st.integers(2, 60), min_size=1, max_size=9),
    st.floats(0.05, 0.95),
    st.none() | st.integers(1, 200),
    st.booleans(),
)
def test_nothing_held_out_comes_before_a_training_trial(lengths, share, most, carry):
    rows = pd.DataFrame({"session": np.repeat(np.arange(len(lengths)), lengths)})
    parts = split_rows(rows, share, most, carry)
    assert (parts == "held_out").any() and (parts == "training").sum() <= (most or len(rows))
    for _, own in parts.groupby(rows["session"] * (not carry)):
        assert (own != "training").is_monotonic_increasing


def test_whole_sessions_and_stretches_are_held_out():
    rows = pd.DataFrame({"session": np.repeat(np.arange(12), 100)})
    parts = split_rows(rows, 0.5, 250, carry=False).groupby(rows["session"]).agg(set)
    assert not any({"training", "held_out"} <= each for each in parts)
    assert "".join(part[0] for part in split_trace(40, 0.25)) == "tthhtttt" * 5


@quick
@given(st.floats(-1e3, 1e3), st.floats(1e-3, 1e3), st.floats(0, 1))
def test_a_value_stays_between_its_bounds_and_keeps_its_place(low, width, place):
    parameter = free.Free("x", low := round(low, 6), low + width)
    assert parameter.low <= parameter.value(place) <= parameter.high
    assert parameter.place(parameter.value(place)) == pytest.approx(place, abs=0.002)


def test_the_manual_lists_the_default_free_parameters():
    text = (DOCS / "fit.md").read_text(encoding="utf-8")
    for each in free.free_parameters({**free.FOR_CHOICES, **free.FOR_TRACES}, tg.doya2002()):
        assert f"| `{each.name}` | {each.low:g} to {each.high:g} |" in text
        assert each.low <= tg.doya2002()[each.name] <= each.high
    written = (DOCS / page.PAGE).read_text(encoding="utf-8")
    assert written == page.rendered(DOCS), "run `python -m tegmentum.findings.animals` to write it again"


def test_payoffs_are_found_from_rewards_and_a_baited_one_waits():
    table = animal("m", 0.4, 2)
    assert (inferred_blocks(tg.read_sessions(table).rows, ["L", "R"]) == (table["high"] == "R")).mean() > 0.9
    sessions = tg.read_sessions(
        table.assign(left=[1, *[0] * 599], right=0), {"block": "high"}, ["left", "right"]
    )
    found = payoffs(sessions, {}, baiting=False)
    assert list(found.better(sessions.rows["offered"])) == list(table["high"])
    assert set(found.better([("L",)] * len(table))) == {"L"}
    for baiting in (False, True):
        schedule = payoffs(sessions, {"L": "left", "R": "right"}, baiting)
        pay = schedule.dispenser(sessions.rows, np.random.default_rng(0))
        assert [pay(row, action) for row, action in enumerate("RLL")] == [0, baiting, 0]


def test_habits_that_can_be_counted_by_hand():
    trials = pd.DataFrame({"better": [*"LLLRRR"], "choice": [*"LLLLRR"], "reward": [1, 1, 1, 0, 1, 1]})
    trials = trials.assign(animal="", session="", state="", offered="")
    assert swap_curve(trials)["mean"].to_dict() == {-3: 1, -2: 1, -1: 1, 0: 0, 1: 1, 2: 1}
    assert switching(trials)["mean"].dropna().to_dict() == {"AA": 0, "Aa": 1, "aB": 0}


SIZE = "amygdala.responsiveness"


def responses(circuit, folder):
    events = pd.DataFrame({"time": np.arange(16) * 2.0, "event": "outcome", "amount": [0.5, 1] * 8})
    return events.assign(response=tg.replay(circuit, events, seed=1).regressors["response"]), None


def psth(circuit, folder):
    task = tg.task_from(
        {"trial": {"free": {"outcomes": [{"at": 0}], "duration": 1}}, "episodes": 5, "iti": 1}
    )
    run = tg.run(circuit, task, seed=1)
    rates = tg.analysis.psth(run, "snc", tg.analysis.event_times(run, "reward"), (-0.2, 0.6)).mean()
    traces = pd.concat(dict.fromkeys(["free", "not in the task"], rates), names=["condition", "time"])
    traces.rename("rate").to_csv(folder / "psth.csv")
    return folder / "psth.csv", task


@pytest.mark.parametrize(("recorded", "draw"), [(responses, fits.responses), (psth, fits.traces)])
def test_a_circuit_predicts_the_dopamine_of_its_twin(recorded, draw, tmp_path):
    table, task = recorded(tg.doya2002(), tmp_path)
    timing = {"cortex:patch.eligibility": (100, 900)}
    planned = plan_fit(tg.doya2002(), table, free=timing, task=task, kernel=None, lesion=(), set=None)
    assert len(planned.data.left_out) == (task is not None)
    predictions, scores = planned.data.targets["all"].assess(planned.brain)
    assert scores.set_index(["model", "measure"])["held_out"]["circuit", "r2"] > 0.7
    assert all(ax.has_data() for ax in draw(predictions, scores.assign(animal="all"), "rate").axes)


@pytest.mark.seeds
@pytest.mark.parametrize("recorded", [responses, psth])
def test_the_size_of_a_reward_is_recovered_from_dopamine(recorded, tmp_path):
    table, task = recorded(tg.doya2002().set({SIZE: 8}), tmp_path)
    fitted = tg.fit(tg.doya2002(), table, task=task, free={SIZE: (3, 12)}, evaluations=8, jobs=1)
    assert fitted.values[SIZE] == pytest.approx(8, rel=0.12)
