"""From a config to stored results, in the order that `run` takes.

`config` says what to run, and `plan` loads its `datasets` and draws its `splits`. `run` cuts the
plan into `jobs` for the `workers`, and gathers what they measure as `results`. Those go with their
`record` into a `folder`, from which a report is drawn, and which `verify` recomputes.
"""
