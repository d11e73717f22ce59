"""Bai & Fan (2015) judged: its `readings` and its `claims`, which `report` presents."""
