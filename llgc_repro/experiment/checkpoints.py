"""Finished jobs, kept until their run is, so that an interrupted run continues from them."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path

from llgc_repro.experiment.environment import library_versions
from llgc_repro.experiment.jobs import Job, Outcome
from llgc_repro.files import atomic


def job_key(job: Job, data_checksum: str) -> str:
    """A digest of all that a job's outcome depends on, so that nothing stale can match it."""
    settings = [job.code, library_versions(), job.dataset, data_checksum, job.scale, job.threads]
    digest = hashlib.sha256(json.dumps([settings, [v.as_entry() for v in job.variants]]).encode())
    for split in job.splits:
        digest.update(split.rows.tobytes() + b"/")
    return digest.hexdigest()


@dataclass(frozen=True)
class Checkpoints:
    folder: Path

    def load(self, key: str) -> list[Outcome] | None:
        try:
            return [Outcome(**each) for each in json.loads((self.folder / key).read_bytes())]
        except (FileNotFoundError, ValueError):
            return None

    def save(self, key: str, job: Job, outcomes: list[Outcome]) -> None:
        # No key could cover a user's own code, with all that it imports and reads.
        runs_own_code = any(variant.method.imported_name for variant in job.variants)
        if not runs_own_code and not any(outcome.failure for outcome in outcomes):
            self.folder.mkdir(exist_ok=True)
            with atomic(self.folder / key) as scratch:
                scratch.write_text(json.dumps([vars(outcome) for outcome in outcomes]))
