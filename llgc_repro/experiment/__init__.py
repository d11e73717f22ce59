"""Configs, splits, the runner and stored results."""
