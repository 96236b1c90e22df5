"""The base of every description that users write, in Python or in a file."""

from collections.abc import Mapping
from typing import Annotated, Any, Self

from frozendict import frozendict
from pydantic import BaseModel, ConfigDict

PROSE = "prose"
Prose = Annotated[str, PROSE]
"""Text for readers only: it changes no simulation, so fingerprints leave it out."""


class Description(BaseModel):
    """Immutable, checked on creation, and stored as JSON."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)


class ReadOnly(Description):
    """A description whose tables cannot be changed in place either, so that circuits can share parts."""

    def model_post_init(self, context: Any, /) -> None:
        tables = {name: frozendict(table) for name, table in vars(self).items() if type(table) is dict}
        vars(self).update(tables)

    def model_copy(self, *, update: Mapping[str, Any] | None = None, deep: bool = False) -> Self:
        copy = super().model_copy(update=update, deep=deep)
        copy.model_post_init(None)
        return copy
