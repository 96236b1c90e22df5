"""What the measurements share: the published tables, and how large a fit to make."""

from argparse import ArgumentParser, Namespace
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import pandas as pd

from tegmentum.errors import InputError
from tegmentum.findings.running import FIRST_SEED
from tegmentum.findings.store import Store
from tegmentum.fitting.fit import fit
from tegmentum.fitting.folder import digest
from tegmentum.fitting.result import Fit

_FOLDER = Path("build/fits")


@dataclass(frozen=True)
class Bench:
    data: Path | None = None
    """A folder of published tables."""
    animals: int | None = None
    trials: int = 2000
    evaluations: int | None = None
    jobs: int | None = None
    scheduler: str | None = None
    seed: int = FIRST_SEED
    store: Store | None = None
    """Where fits are kept, so that an interrupted command resumes."""
    fits: list[Fit] = field(default_factory=list)
    """Those that were made so far."""

    @staticmethod
    def add_arguments(parser: ArgumentParser, trials: int) -> None:
        add = parser.add_argument
        add("--data", type=Path, metavar="DIR", help="the folder of published tables")
        add("--animals", type=int, metavar="N", help="at most N animals of each set; by default all")
        add(
            "--trials", type=int, default=trials, metavar="N", help=f"fit at most N of each animal ({trials})"
        )
        add("--evaluations", type=int, metavar="N", help="for each animal; by default as in tegmentum fit")
        add("--jobs", type=int, metavar="N", help="processes; by default one per core")
        add("--scheduler", metavar="ADDRESS", help="simulate on the workers of a Dask scheduler")
        add("--seed", type=int, default=FIRST_SEED, metavar="N", help=f"tune on one below {FIRST_SEED}")

    @classmethod
    def of(cls, arguments: Namespace) -> Self:
        if arguments.animals is not None and arguments.animals < 1:
            raise InputError(f"animals must be 1 or more, not {arguments.animals}")
        given = {name: value for name, value in vars(arguments).items() if name in cls.__dataclass_fields__}
        return cls(**given, store=Store.at(_FOLDER))

    def path(self, name: str) -> Path:
        if self.data is None or not (path := self.data.expanduser() / name).is_file():
            raise InputError(f"this needs the published table {name}; give its folder with --data")
        return path

    def table(self, name: str, animal: str = "animal") -> pd.DataFrame:
        """A published table, cut to the first `animals`."""
        table = pd.read_csv(self.path(name))
        return table[table[animal].isin(table[animal].unique()[: self.animals])].reset_index(drop=True)

    def fit(self, name: str | None, table: Any, subject: Any = "doya2002", **options: Any) -> Fit:
        """`tegmentum.fit` at this bench's size. Without a name it is not kept, and so never resumes."""
        options = {"trials": self.trials, "seed": self.seed, **options}
        out = None
        if name and self.store:
            out = self.store.folder / f"{name}-{digest([self.store.inputs, table, subject, options])[:8]}"
        workers: dict[str, Any] = {
            "jobs": self.jobs,
            "scheduler": self.scheduler,
            "evaluations": self.evaluations,
        }
        self.fits.append(fit(subject, table, out=out, **workers | options))
        return self.fits[-1]
