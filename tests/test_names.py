"""Names outside ASCII, through the command line, where the locale knows nothing else."""

import json
import os
import subprocess
import sys

import pandas as pd

import tegmentum as tg

NAME = "tôn音"
COMMANDS = """
import json, os, sys
from tegmentum.cli import program

for *arguments, status in json.load(sys.stdin):
    sys.argv[1:] = [os.fsdecode(argument.encode("utf-8", "surrogateescape")) for argument in arguments]
    assert program() == status, arguments
"""


def test_an_ascii_locale_gives_runs_or_messages(tmp_path):
    latin = os.fsdecode(b"t\xf4n")
    files = {
        f"{NAME}.toml": f'arms = {{ "{NAME}" = 1, b = 0 }}\nepisodes = 2',
        "maze.toml": f'grid = "{NAME}.txt"',
        f"{latin}.toml": 'lesion = ["stn"]',
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text, encoding="utf-8")
    commands = [
        ["run", f"{NAME}.toml", "--no-figures", 0],
        ["sweep", f"{NAME}.toml", "--vary", f"circuit={latin}.toml", "--seeds", "1", "--out", NAME, 0],
        ["run", "maze.toml", 2],
        ["run", f"gym:{NAME}", 2],
        *(
            ["run", "bandit", option, f"{NAME}=1", 2]
            for option in ("--lesion", "--set", "--drug", "--record")
        ),
    ]
    ascii = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONPATH": os.pathsep.join(sys.path)}
    done = subprocess.run(
        [sys.executable, "-c", COMMANDS],
        input=json.dumps(commands).encode(),
        cwd=tmp_path,
        env=os.environ | ascii,
        capture_output=True,
    )
    assert done.returncode == 0, done.stderr
    [run] = (tmp_path / "runs").iterdir()
    assert tg.load(run).recording.provenance["task"]["name"] == NAME
    assert f"choice.{NAME}" in pd.read_csv(tmp_path / NAME / "results.csv")
