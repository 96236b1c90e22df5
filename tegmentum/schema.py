"""The base of every description that users write, in Python or in a file."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict

PROSE = "prose"
Prose = Annotated[str, PROSE]
"""Text for readers only: it changes no simulation, so fingerprints leave it out."""


class Description(BaseModel):
    """Immutable, checked on creation, and stored as JSON."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)
