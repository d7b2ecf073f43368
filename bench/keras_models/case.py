"""The folder that an export leaves for a check, which then needs no TensorFlow."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

SIGNATURE = "serve"


@dataclass
class Case:
    """Its folder has the SavedModel `model`, and the .npy files that these maps name."""

    feeds: dict[str, str]  # By tensor.
    fetches: dict[str, str]  # By tensor.
    loss: str
    gradients: dict[str, str]  # Of the loss, by node. Empty if TensorFlow has none.

    def write(self, folder: Path) -> None:
        (folder / "case.json").write_text(json.dumps(asdict(self), indent=1))

    @staticmethod
    def read(folder: Path) -> "Case":
        return Case(**json.loads((folder / "case.json").read_text()))
