"""From a config to stored results, in the order that `llgc-repro run` takes.

`config` says what to run. `plan` loads its `datasets` and draws their `splits`. `run` cuts the plan
into `jobs`, and gathers what they measure as `results`, which a report is drawn from. `store` puts
both in a folder, and `verify` recomputes one.
"""
