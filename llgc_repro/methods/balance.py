from llgc_repro.methods.base import balancing_weights

__all__ = ["balancing_weights"]
