"""A fit on disk. Each evaluation is kept as it finishes, so that an interrupted fit resumes."""

import filecmp
import hashlib
import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from importlib.metadata import version
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from tegmentum.errors import InputError
from tegmentum.experiments.batch_folder import staging
from tegmentum.files import read_text
from tegmentum.recording.folder import claim, whole, writing

SUMMARY, CIRCUIT_FILE = "fit.json", "fitted.toml"
_EVALUATIONS = "evaluations"


def digest(inputs: Any) -> str:
    def as_text(value: Any) -> str:
        return value.to_csv() if isinstance(value, pd.DataFrame | pd.Series) else str(value)

    return hashlib.sha256(json.dumps(inputs, default=as_text).encode()).hexdigest()[:24]


class FitFolder:
    def __init__(self, out: str | Path, inputs: Any) -> None:
        """A new folder; or an earlier fit's, if it had the same `inputs` or has kept nothing."""
        self.path = Path(out).expanduser()
        self._kept = self.path / _EVALUATIONS
        stamp, text = self._kept / "inputs.txt", digest([version("tegmentum"), inputs])
        if not stamp.is_file():
            claim(out, "fit")
        elif read_text(stamp) != text and any(self._kept.glob("*.npy")):
            raise InputError(
                f"{self.path} holds a fit of another table, circuit, option or version; choose a new folder"
            )
        with writing(self._kept):
            self._kept.mkdir(exist_ok=True)
        with whole(stamp) as partial:
            partial.write_text(text, encoding="utf-8")

    def recall(self, animal: str, values: Mapping[str, float]) -> np.ndarray | None:
        """An earlier evaluation's predictions, unless they are missing or damaged."""
        try:
            return np.load(self._file(animal, values))
        except (OSError, ValueError, EOFError):
            return None

    def keep(self, animal: str, values: Mapping[str, float], predictions: np.ndarray) -> None:
        with whole(self._file(animal, values)) as partial, partial.open("wb") as file:
            np.save(file, predictions)

    def _file(self, animal: str, values: Mapping[str, float]) -> Path:
        return self._kept / f"{digest([animal, values])}.npy"

    @contextmanager
    def results(self) -> Iterator[Path]:
        """A place to write the results in. A file that one of them would change moves to ``earlier-N``."""
        with writing(self.path), staging(self.path) as stage:
            yield stage
            earlier = next(path for n in count(1) if not (path := self.path / f"earlier-{n}").exists())
            files = [path.relative_to(stage) for path in stage.rglob("*") if path.is_file()]
            for name in sorted(files, key=lambda name: name == Path(SUMMARY)):  # the summary marks the end
                if (self.path / name).exists() and not filecmp.cmp(stage / name, self.path / name, False):
                    _move(self.path / name, earlier / name)
                _move(stage / name, self.path / name)


def _move(source: Path, destination: Path) -> None:
    destination.parent.mkdir(parents=True, exist_ok=True)
    source.replace(destination)
