"""Skip a set-up step that has already succeeded on the same inputs."""

import hashlib
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class StepRecord:
    """The fingerprint of a step's inputs, stored in `directory` so that it is deleted with the step's output."""

    directory: Path
    step_name: str

    @property
    def path(self) -> Path:
        return self.directory / f"installed-{self.step_name}.txt"

    def matches(self, inputs: bytes) -> bool:
        return self.path.exists() and self.path.read_text() == hashlib.sha256(inputs).hexdigest()

    def save(self, inputs: bytes) -> None:
        self.path.write_text(hashlib.sha256(inputs).hexdigest())
