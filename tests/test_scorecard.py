"""The scorecard's arithmetic and pages, and that its tests can both pass and fail."""

import json
import os
import re
import shutil
import subprocess
from dataclasses import replace
from math import nan
from pathlib import Path

import pytest

import tegmentum as tg
from tegmentum import tasks
from tegmentum.circuits.mouse import MOUSE
from tegmentum.findings import manual, pages, running
from tegmentum.findings.finding import Check, Evidence
from tegmentum.findings.lab import Lab, shortened
from tegmentum.findings.registry import catalogue
from tegmentum.findings.scorecard import entry, reproduce
from tegmentum.findings.store import Store
from tegmentum.findings.studies import seymour2004

FINDINGS = catalogue()
TARGET = catalogue(["action.bad_start"])["action.bad_start"]


def evidence(value, control=0.0):
    return Evidence([Check("size", value, above=1)], [Check("size", control, above=1)], {})


@pytest.fixture(scope="module")
def card(tmp_path_factory):
    return reproduce(["1", "Chang2016"], [0], tmp_path_factory.mktemp("card"), jobs=1)


def test_the_catalogue_is_numbered_once():
    assert [finding.number for finding in FINDINGS.values()] == list(range(1, len(FINDINGS) + 1))
    assert len(FINDINGS) >= 26


def test_the_mouse_differs_in_four_parameters_at_most():
    changed = Lab().mouse().circuit.all_parameters
    default = tg.doya2002().all_parameters
    assert {name for name in default if changed[name].value != default[name].value} == set(MOUSE)
    assert len(MOUSE) <= 4


def test_a_pass_needs_the_check_to_hold_and_the_control_to_fail():
    assert evidence(2).passed
    assert not any(each.passed for each in (evidence(0.5), evidence(nan), evidence(2, control=2)))


def test_means_intervals_and_effect_sizes():
    found = entry(FINDINGS["schultz1997"], {0: evidence(2), 1: evidence(3), 2: evidence(4)})
    [check] = found["checks"]
    assert (found["verdict"], check["mean"], check["dz"], check["held"]) == ("pass", 3, 3, 3)
    assert check["high"] == pytest.approx(3 + 4.303 / 3**0.5, abs=1e-3)


@pytest.mark.parametrize(("good", "verdict"), [(8, "pass"), (7, "fail"), (0, "fail")])
def test_a_seed_that_raises_counts_as_a_failure(good, verdict):
    outcomes = {seed: evidence(2) if seed < good else ValueError("broken") for seed in range(10)}
    found = entry(FINDINGS["schultz1997"], outcomes)
    assert (found["verdict"], found["errors"][9]) == (verdict, "ValueError: broken")


def test_the_textbook_error_of_the_pain_task_averages_to_zero_once_cued():
    errors = seymour2004.textbook()
    assert (errors.iloc[1:] @ list(seymour2004.MIX.values())).tolist() == pytest.approx([0, 0], abs=1e-9)
    assert errors["3"].iloc[1] == pytest.approx(0.407 * 1.6 * 18 / 22, abs=0.002)


def test_the_intact_circuit_passes(card):
    found = json.loads(card.with_suffix(".json").read_text())["findings"]
    assert [(each["name"], each["verdict"]) for each in found] == [
        ("schultz1997", "pass"),
        ("chang2016", "pass"),
    ]


def test_a_circuit_file_without_prediction_fails_findings_and_targets(tmp_path):
    (tmp_path / "blind.toml").write_text('lesion = ["cortex:patch"]')
    names = ["1", "14", "action.bad_start"]
    page = reproduce(names, [0], tmp_path / "card", jobs=1, circuit=tmp_path / "blind.toml")
    found = json.loads(page.with_suffix(".json").read_text())["findings"]
    assert [(each["verdict"], each["errors"]) for each in found] == [("fail", {})] * 3
    assert "cortex:patch = 1" in page.read_text() and "<code>blind</code>" in page.read_text()


def test_a_check_without_its_table_is_not_run():
    found = FINDINGS["jeong2022"].experiment(Lab(brief=True))
    assert [check["run"] for check in entry(FINDINGS["jeong2022"], {0: found})["checks"]] == [True, False]


def test_the_gallery_has_each_finding_and_a_small_image(card, tmp_path):
    text = pages.write_gallery(card.parent, tmp_path).read_text()
    images = re.findall(r"\]\((gallery/\w+\.png)\)", text)
    assert "2 of 2 published findings pass" in text
    assert [(tmp_path / image).stat().st_size < 30_000 for image in images] == [True, True]


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_the_page_in_a_browser(card, tmp_path):
    folder = Path(shutil.copytree(card.parent, tmp_path / "card"))
    results = json.loads(card.with_suffix(".json").read_text())
    hostile = Check("<i>size</i> & more", None)
    mine = replace(FINDINGS["schultz1997"], claim="<i>mine</i>")
    results["findings"].append({"name": "mine", **entry(mine, {0: Evidence([hostile], [hostile], {})})})
    (folder / "scorecard.json").write_text(json.dumps(results))
    report = """<script>onload = () => document.title = JSON.stringify({
        images: [...document.images].filter(image => image.naturalWidth > 500).length,
        italics: document.querySelectorAll("i").length,
        text: ["<i>size</i> & more", "<i>mine</i>", "not run"].every(s => document.body.innerText.match(s)),
        dead: [...document.links].filter(link => !document.querySelector(link.hash)).length,
        wide: document.documentElement.scrollWidth > innerWidth})</script>"""
    alone = tmp_path / "alone.html"  # away from its folder, as when it is sent by mail
    alone.write_text(pages.write_page(folder).read_text(encoding="utf-8") + report, encoding="utf-8")
    quiet = "gpu quic background-networking component-update sync"
    flags = [
        "--headless",
        "--no-first-run",
        "--window-size=500,800",
        *(f"--disable-{x}" for x in quiet.split()),
    ]
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        flags.append("--no-sandbox")
    command = ["chromium", *flags, f"--user-data-dir={tmp_path / 'profile'}", "--dump-dom", alone.as_uri()]
    page = subprocess.run(command, capture_output=True, text=True, timeout=120, check=True).stdout
    seen = json.loads(re.search("<title>(.*?)</title>", page)[1])
    assert seen == {"images": 2, "italics": 0, "text": True, "dead": 0, "wide": False}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"names": ["schulz1997"]}, "did you mean 'schultz1997'"),
        ({"names": "critic.protocol"}, "did you mean 'critic.protocols'"),
        ({"names": [1], "skip": "published"}, "nothing to score"),
        ({"seeds": 0}, "at least one seed"),
        ({"seeds": 10**12}, "at most 1,000"),
        ({"circuit": "mouze"}, "did you mean 'mouse'"),
        ({"data": "nowhere"}, "no data folder"),
        ({"lesion": {"cortex:pach": 1}}, "did you mean 'cortex:patch'"),
    ],
)
def test_mistakes_are_refused_before_a_folder_is_made(tmp_path, options, message):
    with pytest.raises(tg.InputError, match=message):
        reproduce(out=tmp_path / "card", **options)
    assert not (tmp_path / "card").exists()


def test_names_select_findings_topics_and_groups():
    assert list(catalogue([2, "Schultz1997"])) == ["schultz1997", "hollerman1998"]
    critic = catalogue(["critic"], skip=["critic.delays"])
    assert "critic.worlds" in critic and "critic.delays" not in critic and "schultz1997" not in critic
    assert set(catalogue(["all"], skip=["published"])) == set(catalogue(["all"])) - set(FINDINGS)


def test_only_at_least_and_at_most_include_the_bound():
    assert Check("", 1, at_least=1, at_most=1).holds
    assert not Check("", 1, above=1).holds and not Check("", 1, below=1).holds


@pytest.mark.parametrize(
    ("values", "on_mean", "passes"),
    [
        ([1] * 10, False, True),
        ([9] * 9 + [0], False, False),
        ([9] * 9 + [0], True, True),
        ([1] * 9 + [0], True, False),
        ([9] * 9 + [nan], True, False),
    ],
)
def test_a_target_holds_in_every_seed_or_on_the_mean(values, on_mean, passes):
    assert TARGET.passes([Evidence([Check("", x, at_least=1, on_mean=on_mean)]) for x in values]) == passes


def test_checks_must_hold_in_the_same_seeds():
    """Each holds in 8 of 10 seeds, but both in only 6."""
    seeds = [Evidence([Check("low", k, below=8), Check("high", k, above=1)]) for k in range(10)]
    assert not FINDINGS["schultz1997"].passes(seeds)


def test_a_stored_answer_lasts_until_the_code_or_the_data_changes(tmp_path):
    code, table = tmp_path / "code" / "model.py", tmp_path / "data" / "study" / "psth.csv"
    for path in (code, table):
        path.parent.mkdir(parents=True)
        path.write_text("1")

    def fetch(answer):
        return Store.at(tmp_path / "store", tmp_path / "data", code.parent).fetch("question", lambda: answer)

    assert [fetch("first"), fetch("second")] == ["first", "first"]
    code.write_text("2")
    assert fetch("third") == "third"
    table.write_text("2")
    assert fetch("fourth") == "fourth"


def test_labs_that_differ_share_no_answers(tmp_path):
    lab = Lab(store=Store.at(tmp_path))
    changes = [{}, {"seed": 1}, {"lesion": {"snc": 0.5}}, {"naive": tg.preset("mouse")}, {"brief": True}, {}]
    answers = [replace(lab, **change).remember(["it"], lambda k=k: k) for k, change in enumerate(changes)]
    assert answers == [0, 1, 2, 3, 4, 0]


def test_an_interrupted_scorecard_resumes(tmp_path, monkeypatch):
    began = []

    def experiment(lab):
        began.append(lab.seed)
        if began == [0, 1]:
            raise KeyboardInterrupt
        return evidence(2 + lab.seed)

    monkeypatch.setattr("tegmentum.findings.targets.action.bad_start", replace(TARGET, experiment=experiment))
    with pytest.raises(KeyboardInterrupt):
        reproduce("action.bad_start", [0, 1], tmp_path, jobs=1)
    page = reproduce("action.bad_start", [0, 1], tmp_path, jobs=1)
    [found] = json.loads(page.with_suffix(".json").read_text())["findings"]
    assert began == [0, 1, 1] and found["checks"][0]["values"] == [2, 3]
    assert not list(tmp_path.glob(".*"))


def test_the_manual_keeps_other_tables_and_marks_those_of_another_circuit(tmp_path):
    def section(name):
        return (tmp_path / "validation.md").read_text().split(f"### {name}\n")[1].split("###")[0]

    manual.update(tmp_path, {"gymnasium.lake": running.Measured({7: evidence(2), 8: evidence(4)})})
    assert "Seeds: 2, from 7" in section("gymnasium.lake") and "| met |" in section("gymnasium.lake")
    assert "Not measured yet" in section("gymnasium.cliff")

    earlier = manual.read_results(tmp_path)["gymnasium.lake"] | {"circuits": {"doya2002": "another"}}
    (tmp_path / manual.RESULTS).write_text(json.dumps(earlier))
    manual.update(tmp_path, {"gymnasium.cliff": running.Measured({7: evidence(0)})})
    assert "Out of date" in section("gymnasium.lake") and "| was met |" in section("gymnasium.lake")
    assert "Out of date" not in section("gymnasium.cliff") and "| **missed** |" in section("gymnasium.cliff")


@pytest.mark.parametrize("name", tasks.builtin())
def test_a_shortened_task_keeps_its_phases_and_names(name):
    task = tg.task(name)
    short = shortened(task)
    assert (short.phases, short.types, short.states) == (task.phases, task.types, task.states)
    assert short.n_trials <= max(4, len(task.types)) * len(task.phases)  # each type keeps a trial
