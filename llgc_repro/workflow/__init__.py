"""Whole jobs on a results folder, each of which joins `experiment`, `report` and `paper`."""
