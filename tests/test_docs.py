"""The manual's code runs as written, and shows what its text says."""

import ast
import re
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import brian2
import pytest

import tegmentum as tg
from tegmentum.analysis import references
from tegmentum.analysis.metaparameters import metaparameters
from tegmentum.cli.parser import parser

ROOT = Path(__file__).parents[1]
DOCS = ROOT / "docs"
CHECKED_BELOW = {"tutorial.md", "lesions.md", "rewiring.md", "tasks.md"}
SLOW = {"fit.md"}


@pytest.fixture(autouse=True)
def workplace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")  # the tests already fill the cores
    monkeypatch.setitem(brian2.prefs, "codegen.target", "auto")  # restored after a page changes it


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (DOCS / page).read_text(encoding="utf-8"), re.DOTALL)


def names(page):
    exec("\n".join(blocks(page, "python")), found := {})
    return found


def pages_with(language):
    return {page.name for page in DOCS.glob("*.md") if blocks(page, language)}


def test_the_tutorial():
    Path("blocking.toml").write_text(*blocks("tutorial.md", "toml"))
    found = names("tutorial.md")
    assert found["responses"]["light"] < 0.25 * found["responses"]["tone"]
    psth = found["psth"].as_series()
    assert psth.loc[0:0.4].mean() - psth.loc[:0].mean() == pytest.approx(found["responses"]["tone"], abs=0.5)
    mine = found["mine"]
    assert tg.analysis.warnings(mine) == []
    assert metaparameters(mine).horizon == pytest.approx(4, rel=0.25)
    omissions = tg.analysis.event_times(mine.recording, "omission")
    assert (
        tg.analysis.rate(mine.recording, "rmtg", omissions, (0, 0.4)).mean() > 1.1 * mine.summary["rest.rmtg"]
    )


def test_the_snc_and_stn_studies():
    found = names("lesions.md")
    for measure in ("cue_response", "uncued_response"):
        graded = found["graded"].effects.xs(measure, level="measure")
        assert list(-graded["difference"] / graded["intact"]) == pytest.approx([0.3, 0.6, 0.9], abs=0.1)
    assert found["stn"].effects.loc[("stn", "reaction_time"), "high"] < 0


def test_the_added_projection_and_the_circuit_file():
    found = names("rewiring.md")
    assert found["added"].effects.loc[("alerted", "level.acetylcholine"), "low"] > 0
    Path("mine.toml").write_text(*blocks("rewiring.md", "toml"))
    assert "rmtg:snc: added" in map(str, tg.diff(tg.doya2002(), tg.preset("mine.toml")))


def test_the_true_value_of_the_grid_world():
    found = names("tasks.md")
    assert found["best"] == pytest.approx(0.705, abs=0.001) and found["worth"] <= found["best"] + 1e-9


@pytest.mark.parametrize(
    "page",
    [
        pytest.param(page, marks=[pytest.mark.seeds] if page in SLOW else [])
        for page in sorted(pages_with("python") - CHECKED_BELOW)
    ],
)
def test_the_other_pages_run(page):
    assert set(names(page)) > {"__builtins__"}


@pytest.mark.parametrize("page", sorted(pages_with("toml") - {"rewiring.md"}))
def test_each_task_file_can_be_played(page):
    for text in blocks(page, "toml"):
        Path("task.toml").write_text(text, encoding="utf-8")
        task = tg.task("task.toml").with_episodes(4)
        assert len(references.play(references.ActorCritic(), task).trials) == task.n_trials


@pytest.mark.parametrize("page", sorted(pages_with("sh")))
def test_each_command_is_one_that_the_program_takes(page):
    for command in re.findall(r"^tegmentum ([^#>&\n]+)", "".join(blocks(page, "sh")), re.MULTILINE):
        assert parser().parse_args(command.split()).command == command.split()[0]


def test_the_api_page_has_every_public_name():
    words = set(re.findall(r"\w+", (DOCS / "api.md").read_text(encoding="utf-8")))
    assert set(tg.__all__) <= words


def test_an_editor_sees_the_names_that_a_program_gets():
    source = ast.parse(Path(tg.__file__).read_text(encoding="utf-8"))
    seen = {
        alias.asname or alias.name: getattr(import_module(node.module), alias.name, None)
        or import_module(f"{node.module}.{alias.name}")
        for node in ast.walk(source)
        if isinstance(node, ast.ImportFrom) and node.module.startswith("tegmentum")
        for alias in node.names
    }
    assert seen == {name: getattr(tg, name) for name in tg.__all__}
    assert f'version = "{tg.__version__}"' in (ROOT / "pyproject.toml").read_text(encoding="utf-8")


def test_importing_the_package_loads_nothing_slow():
    code = "import sys, tegmentum; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], cwd=ROOT).returncode == 0


def test_ci_runs_the_readmes_test_command():
    [command] = [block.strip() for block in blocks(ROOT / "README.md", "sh") if "pytest" in block]
    assert command in (ROOT / ".ci" / "run").read_text(encoding="utf-8")
