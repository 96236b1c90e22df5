"""Results on disk, so that an interrupted run resumes. None is used once the code or the data has changed."""

import hashlib
import json
from collections.abc import Callable
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any, Self, TypeVar

from filelock import FileLock

from tegmentum.recording.folder import whole

Answer = TypeVar("Answer")

PACKAGE = Path(__file__).parents[1]
_LIBRARIES = ("brian2", "numpy", "scipy", "pandas", "gymnasium")


@dataclass(frozen=True)
class Store:
    folder: Path
    inputs: str
    """A digest of everything but the question that an answer depends on."""

    @classmethod
    def at(cls, folder: Path, data: Path | None = None, code: Path = PACKAGE) -> Self:
        """The store in `folder`, for the `code` and the published tables in `data` as they are now."""
        sources = [path for path in code.rglob("*") if path.is_file() and "__pycache__" not in path.parts]
        tables = data.glob("*/*.csv") if data else ()
        files = {str(path): _digest(path.read_bytes()) for path in sorted([*sources, *tables])}
        return cls(folder, _digest(json.dumps([files, *map(version, _LIBRARIES)]).encode()))

    def fetch(self, question: Any, answer: Callable[[], Answer]) -> Answer:
        """The stored answer, or else a new one. If several processes ask at once, only one works."""
        path = self.folder / f"{_digest(json.dumps([self.inputs, question]).encode())}.json"
        self.folder.mkdir(parents=True, exist_ok=True)
        with FileLock(path.with_suffix(".lock")):
            if not path.exists():
                text = json.dumps(answer())
                with whole(path) as partial:
                    partial.write_text(text, encoding="utf-8")
        return json.loads(path.read_text(encoding="utf-8"))


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:24]
