"""Checks that TensorFlow takes what Sluice writes: checkpoints, frozen graphs, and text.

Give it SavedModels. Each is saved and turned into text by Sluice, and each that has a
`serving_default` of floats is frozen too.
"""

import argparse
import shutil
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import tensorflow.compat.v1 as tf
from google.protobuf import text_format
from tensorflow.core.protobuf.saved_model_pb2 import SavedModel


def check_checkpoint(sluice: Path, model: Path, scratch: Path) -> None:
    copy = shutil.copytree(model, scratch / "model", copy_function=shutil.copyfile)
    prefixes = [folder / "variables/variables" for folder in (model, copy)]
    subprocess.check_call([sluice, "run", model, "--save", prefixes[1]])
    theirs, ours = (tf.train.load_checkpoint(str(prefix)) for prefix in prefixes)
    # TensorFlow's savers write a shorter object graph than its exporter. Loading checks that.
    for name in set(theirs.get_variable_to_shape_map()) - {"_CHECKPOINTABLE_OBJECT_GRAPH"}:
        np.testing.assert_array_equal(ours.get_tensor(name), theirs.get_tensor(name), strict=True)
    tf.saved_model.load_v2(str(copy))


def check_text(sluice: Path, model: Path, scratch: Path) -> None:
    subprocess.check_call([sluice, "convert", model, scratch / "model.pbtxt"])
    original = SavedModel.FromString((model / "saved_model.pb").read_bytes())
    assert text_format.Parse((scratch / "model.pbtxt").read_text(), SavedModel()) == original


def check_frozen(sluice: Path, model: Path, scratch: Path) -> bool:
    """False if the model has no signature to try."""
    with tf.Graph().as_default(), tf.Session() as session:
        signature = tf.saved_model.load(session, ["serve"], str(model)).signature_def.get(
            "serving_default"
        )
        if not signature or any(x.dtype != tf.float32 for x in signature.inputs.values()):
            return False
        feeds = {
            x.name: np.random.default_rng(1).random([abs(d.size) for d in x.tensor_shape.dim])
            for x in signature.inputs.values()
        }
        fetches = [y.name for y in signature.outputs.values()]
        expected = session.run(fetches, feeds)
    subprocess.run(
        [sluice, "convert", model, scratch / "frozen.pb", "--freeze"],
        check=True,
        capture_output=True,
    )
    with tf.Graph().as_default(), tf.Session() as session:
        tf.import_graph_def(tf.GraphDef.FromString((scratch / "frozen.pb").read_bytes()), name="")
        for actual, wanted in zip(session.run(fetches, feeds), expected, strict=True):
            np.testing.assert_allclose(actual, wanted, rtol=1e-4, atol=1e-5)
    return True


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", type=Path, nargs="+")
    parser.add_argument("--sluice", type=Path, default=Path("build/bin/sluice"))
    args = parser.parse_args()
    for model in args.models:
        with tempfile.TemporaryDirectory() as scratch:
            check_checkpoint(args.sluice, model, Path(scratch))
            check_text(args.sluice, model, Path(scratch))
            froze = check_frozen(args.sluice, model, Path(scratch))
        print(f"{model}: checkpoint, text{', frozen graph' if froze else ''}", flush=True)


if __name__ == "__main__":
    main()
