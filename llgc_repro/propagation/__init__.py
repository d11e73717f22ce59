"""Weights and a few labels to scores. A new propagation is one file and one line below."""

from llgc_repro.propagation.base import Propagation
from llgc_repro.support.settings import Registry

PROPAGATIONS: Registry[Propagation] = Registry(
    {
        "llgc": "propagation.llgc:Llgc",
        "harmonic": "propagation.harmonic:Harmonic",
        "poisson": "propagation.poisson:Poisson",
    }
)
