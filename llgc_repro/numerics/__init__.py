"""Numerical routines, each written once. They take arrays and know no settings."""
