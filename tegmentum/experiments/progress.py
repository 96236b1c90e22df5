"""The progress bar of a run or a sweep."""

from tqdm.auto import tqdm


def progress_bar(name: str, total: int, unit: str, shown: bool | None) -> tqdm:
    """If `shown` is None, only a terminal or a notebook shows it."""
    return tqdm(desc=name, total=total, unit=unit, leave=False, disable=None if shown is None else not shown)
