"""The K-means settings of `l0-kmeans`, which the control `kmeans-vote` shares to be a control."""

from pydantic import Field

from llgc_repro.support.settings import Settings


class Clustering(Settings):
    clusters: int | None = Field(None, ge=1, description="K; by default, the number of classes")
    starts: int = Field(10, ge=1, le=1000, description="K-means runs, of which the best is kept")
    seed: int = Field(0, ge=0, description="Seed of the k-means++ starts")
