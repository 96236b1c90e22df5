"""Every finding by name. A mistyped name is refused before anything slow is imported."""

import pkgutil
from collections.abc import Iterable
from importlib import import_module
from typing import TYPE_CHECKING

from tegmentum.errors import unknown
from tegmentum.findings import studies, targets

if TYPE_CHECKING:
    from tegmentum.findings.finding import Finding

PUBLISHED, ALL = "published", "all"
STUDIES = [module.name for module in pkgutil.iter_modules(studies.__path__)]
TOPICS = [module.name for module in pkgutil.iter_modules(targets.__path__)]


def check_names(names: Iterable[str | int]) -> None:
    """Refuse what is not a study's name or number, a topic, ``TOPIC.NAME``, ``published`` or ``all``."""
    words = [*STUDIES, *TOPICS, PUBLISHED, ALL]
    numbers = [str(number + 1) for number in range(len(STUDIES))]
    for name in map(str, names):
        if name.casefold() not in words + numbers and name.casefold().partition(".")[0] not in TOPICS:
            raise unknown("finding", name, words)


def catalogue(names: Iterable[str | int] = (), skip: Iterable[str | int] = ()) -> dict[str, "Finding"]:
    """The findings that `names` select and `skip` does not; with no names, the published ones.

    Published findings come first, by number. A target's name is ``TOPIC.NAME``.
    """
    names, skip = list(names) or [PUBLISHED], list(skip)
    check_names([*names, *skip])
    everything = _everything()
    chosen = _selected(names, everything) - _selected(skip, everything)
    return {name: finding for name, finding in everything.items() if name in chosen}


def _everything() -> dict[str, "Finding"]:
    from tegmentum.findings.finding import Finding

    published = {name: import_module(f"{studies.__name__}.{name}").FINDING for name in STUDIES}
    found = dict(sorted(published.items(), key=lambda item: item[1].number))
    for topic in TOPICS:
        members = vars(import_module(f"{targets.__name__}.{topic}"))
        found |= {f"{topic}.{name}": each for name, each in members.items() if isinstance(each, Finding)}
    return found


def _selected(words: Iterable[str | int], everything: dict[str, "Finding"]) -> set[str]:
    def answers_to(name: str) -> tuple[str, ...]:
        number = everything[name].number
        return (name, ALL, PUBLISHED, str(number)) if number else (name, ALL, name.partition(".")[0])

    selected = set()
    for word in map(str, words):
        if not (found := {name for name in everything if word.casefold() in answers_to(name)}):
            raise unknown("finding", word, everything)
        selected |= found
    return selected
