"""Bai & Fan (2015) judged: its claims, its readings and the evidence. `report` presents them."""
