"""What the sparse-coding graphs share: each row is written as a sum of other rows."""

from typing import Literal

from pydantic import Field

from llgc_repro.graphs.base import Graph


class CodingGraph(Graph):
    """A graph whose weights are the absolute coefficients of the rows' codes."""

    symmetrise: Literal["mean", "max"] = Field(
        "mean", description="How the two coefficients between a pair of rows become one weight"
    )
