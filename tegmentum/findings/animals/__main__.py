"""Fit the default circuit to published animals and to its own sessions, and rewrite the manual's tables.

Run it from the repository's root. It resumes after an interruption, as long as the code has not changed.
"""

import argparse
from dataclasses import replace
from pathlib import Path

from tegmentum.errors import InputError, unknown
from tegmentum.findings.animals import page
from tegmentum.findings.animals.bench import Bench

DOCS = Path("docs")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tegmentum.findings.animals", description=__doc__)
    names = f"{', '.join(page.MEASUREMENTS)} or all; with none, only mark the tables that are out of date"
    parser.add_argument("names", nargs="*", metavar="NAME", help=names)
    parser.add_argument("--print-only", action="store_true", help="leave the manual as it is")
    Bench.add_arguments(parser, trials=2000)
    arguments = parser.parse_args()
    try:
        measure(arguments.names, Bench.of(arguments), arguments.print_only)
    except InputError as error:
        parser.error(str(error))


def measure(names: list[str], shared: Bench, print_only: bool) -> None:
    for name in set(names) - {*page.MEASUREMENTS, "all"}:
        raise unknown("measurement", name, [*page.MEASUREMENTS, "all"])
    if not print_only:
        if not (DOCS / page.RESULTS).is_file():
            raise InputError(f"there is no {DOCS / page.RESULTS} here; run this from the repository's root")
        page.update(DOCS)
    for name in page.MEASUREMENTS if "all" in names else names:
        bench = replace(shared, fits=[])
        checks = page.MEASUREMENTS[name](bench)
        line = page.line(name, checks, bench)
        if not print_only:
            page.update(DOCS, line)
        print(
            f"{name}: {line['size']}", *(fitted.folder for fitted in bench.fits if fitted.folder), sep="\n  "
        )
        for check in checks:
            verdict = check.bounds and f"{'met' if check.holds else 'MISSED'}: {check.bounds}"
            print(f"  {check.name:<64}{check.value:>10.4g}  {verdict}", flush=True)


if __name__ == "__main__":
    main()
