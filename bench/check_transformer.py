"""Checks that TensorFlow takes the training graph of examples/transformer, and agrees with it.

Both start from one checkpoint. TensorFlow computes the loss, runs Sluice's gradient nodes, derives
gradients of its own, and takes a training step.
"""

import argparse
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import tensorflow.compat.v1 as tf

STEPS = 300
GRADIENT_INPUT = 9  # Of ApplyAdam.
TOLERANCE = 1e-4  # Relative to the largest element of all.


def run_sluice(
    sluice: Path, scratch: Path, feeds: dict[str, np.ndarray], fetches: list[str], *flags: str
) -> list[np.ndarray]:
    command = [str(sluice), "run", "graph.pb", "--restore", "ckpt", *flags]
    for name, value in feeds.items():
        np.save(scratch / f"{name}.npy", value)
        command += ["--feed", f"{name}={name}.npy"]
    for i, name in enumerate(fetches):
        command += ["--fetch", f"{name}={i}.npy"]
    subprocess.check_call(command, cwd=scratch)
    return [np.load(scratch / f"{i}.npy") for i in range(len(fetches))]


def restore(session: tf.Session, prefix: Path) -> None:
    checkpoint = tf.train.load_checkpoint(str(prefix))
    for assign in session.graph.get_operation_by_name("init").control_inputs:
        variable, value = assign.inputs
        session.run(assign, {value: checkpoint.get_tensor(variable.op.name)})


def compare(what: str, ours: list[np.ndarray], theirs: list[np.ndarray]) -> None:
    scale = max(np.abs(value).max() for value in theirs)
    worst = max(np.abs(a - b).max() for a, b in zip(ours, theirs, strict=True)) / scale
    print(f"{what}: {len(ours)} tensors differ by at most {worst:.1e} of the largest element")
    assert worst < TOLERANCE


def check(programs: Path, scratch: Path) -> None:
    flags = ["--stop-at", str(STEPS), "--save", "ckpt", "--export", "graph.pb"]
    subprocess.check_call([programs / "transformer", *flags], cwd=scratch)
    random = np.random.default_rng(1)
    feeds = {
        "source": random.uniform(-1, 1, [5, 9, 6]).astype(np.float32),
        "labels": random.uniform(-1, 1, [5, 9, 2]).astype(np.float32),
        "lengths": np.array([9, 3, 7, 1, 9], np.int32),
    }
    theirs_fed = {f"{name}:0": value for name, value in feeds.items()}
    sluice = programs / "sluice"
    with tf.Graph().as_default() as graph, tf.Session() as session:
        tf.import_graph_def(tf.GraphDef.FromString((scratch / "graph.pb").read_bytes()), name="")
        updates = [op for op in graph.get_operations() if op.type == "ApplyAdam"]
        variables = [op.inputs[0] for op in updates]
        # The gradient is the first factor of the product that clips it.
        gradients = [op.inputs[GRADIENT_INPUT].op.inputs[0] for op in updates]
        derived = tf.gradients(graph.get_tensor_by_name("loss:0"), variables)
        restore(session, scratch / "ckpt")

        loss, *ours = run_sluice(sluice, scratch, feeds, ["loss", *(g.name for g in gradients)])
        compare("loss", [loss], [session.run("loss:0", theirs_fed)])
        compare("the graph's gradients", ours, session.run(gradients, theirs_fed))
        compare("TensorFlow's own gradients", ours, session.run(derived, theirs_fed))

        before = session.run(variables)
        session.run("train", theirs_fed)
        after = run_sluice(sluice, scratch, feeds, [v.name for v in variables], "--target", "train")
        assert not np.array_equal(before[0], after[0])
        compare("variables after a step", after, session.run(variables))
        assert session.run("ReadVariableOp:0") == STEPS + 1


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--programs", type=Path, default=Path("build/bin"))
    with tempfile.TemporaryDirectory() as scratch:
        check(parser.parse_args().programs.resolve(), Path(scratch))


if __name__ == "__main__":
    main()
