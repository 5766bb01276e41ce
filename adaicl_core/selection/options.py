"""The settings of a strategy."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from adaicl_core.selection.graph import GraphKind


class SelectionOptions(BaseModel):
    """None leaves a setting to the strategy, whose own value is the paper's."""

    model_config = ConfigDict(extra="forbid")

    strategy_budget: int = Field(default=20, ge=1, le=10_000)  # B; it starts over once spent
    rounds: int = Field(default=2, ge=1)  # T
    start: int = Field(default=0, ge=0, le=1000)  # the first labels, chosen by k-means
    hard_share: float | None = Field(default=None, gt=0, le=1)  # theta
    neighbours: Annotated[int, Field(ge=1, le=1000)] | Literal["auto"] | None = None  # m
    hops: int | None = Field(default=None, ge=1, le=2)
    graph: GraphKind = "nearest"
    seed: int = Field(default=0, ge=0, lt=2**32)
