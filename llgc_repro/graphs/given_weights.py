from llgc_repro.graphs.base import checked_weights

__all__ = ["checked_weights"]
