"""What is timed, as files in a folder."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

FEWEST_RUNS, TURN_SECONDS = 3, 0.25


@dataclass
class Workload:
    """TensorFlow runs graph.pb. So does Sluice, unless there is a SavedModel in model/."""

    feeds: list[str]  # Tensors, whose values are in 0.npy, 1.npy and so on.
    fetch: str
    targets: list[str] = field(default_factory=list)
    init: list[str] = field(default_factory=list)
    optimize: bool = True
    batches: list[int] = field(default_factory=list)  # For each there are N.onnx and N.tflite.

    def save(self, folder: Path) -> None:
        (folder / "workload.json").write_text(json.dumps(asdict(self)))

    @staticmethod
    def load(folder: Path) -> "Workload":
        return Workload(**json.loads((folder / "workload.json").read_text()))

    def sluice_arguments(self, folder: Path) -> list[str]:
        if (folder / "model").exists():
            model = [str(folder / "model"), "--signature", "serving_default"]
            return [*model, "--feed", f"x={folder}/0.npy", "--fetch", f"output_0={folder}/ours.npy"]
        arguments = [str(folder / "graph.pb"), "--fetch", f"{self.fetch}={folder}/ours.npy"]
        arguments += [f"--feed={name}={folder}/{i}.npy" for i, name in enumerate(self.feeds)]
        arguments += [f"--target={name}" for name in self.targets]
        arguments += [f"--init={name}" for name in self.init]
        return arguments + ([] if self.optimize else ["--no-optimize"])
