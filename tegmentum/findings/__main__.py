"""Measure findings on the default circuit, and rewrite their tables in the manual.

Run it from the repository's root. It resumes after an interruption, as long as the code has not changed.
"""

import argparse
from pathlib import Path

from tegmentum.errors import InputError
from tegmentum.findings import manual
from tegmentum.findings.lab import Lab
from tegmentum.findings.registry import catalogue
from tegmentum.findings.running import measure, reporting_seeds
from tegmentum.findings.scorecard import data_folder, results
from tegmentum.findings.store import Store

DOCS, STORE = Path("docs"), Path("build/findings")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tegmentum.findings", description=__doc__)
    parser.add_argument(
        "names",
        nargs="*",
        metavar="NAME",
        help="findings, topics, published or all; with none, only mark the tables that are out of date",
    )
    parser.add_argument("--skip", nargs="+", default=[], metavar="NAME", help="leave these out")
    parser.add_argument("--seeds", type=int, metavar="N", help="at most N seeds each; by default all its own")
    parser.add_argument("--jobs", type=int, metavar="N", help="processes; by default one per core")
    parser.add_argument("--data", metavar="DIR", help="published tables, for the checks that need them")
    options = parser.parse_args()
    try:
        rewrite(**vars(options))
    except InputError as error:
        parser.error(str(error))


def rewrite(names: list[str], skip: list[str], seeds: int | None, jobs: int | None, data: str | None) -> None:
    if not (DOCS / manual.RESULTS).is_file():
        raise InputError(f"there is no {DOCS / manual.RESULTS} here; run this from the repository's root")
    if seeds is not None and seeds < 1:
        raise InputError(f"seeds must be 1 or more, not {seeds}")
    findings, tables = catalogue(names, skip) if names else {}, data_folder(data)
    wanted = {name: reporting_seeds(finding.seeds)[:seeds] for name, finding in findings.items()}
    measured = measure(wanted, Lab(data=tables, store=Store.at(STORE, tables)), jobs)
    manual.update(DOCS, measured)
    for name, own in measured.items():
        simulated = f"{own.logbook.seconds:,.0f} s simulated"
        found = results(findings[name], own.outcomes)
        print(f"{name:<30}{found['verdict']:<6}{len(own.outcomes):>3} seeds{simulated:>22}")
        for problem in [check["name"] for check in found["checks"] if not check["met"]]:
            print(f"    missed: {problem}")
        for seed, error in found["errors"].items():
            print(f"    seed {seed}: {error}")


if __name__ == "__main__":
    main()
