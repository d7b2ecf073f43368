"""Trains three whole programs in TensorFlow and in Sluice, and compares the loss of each step.

It also kills each job in Sluice, which must resume to the same variables.
"""

import io
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf

from .common import example_of, in_folder, parser_of, sluice_run, summary_values, v1

TOLERANCE = 1e-3  # Of a loss, relative. Rounding adds up over the steps.
WORDS = [f"w{i}" for i in range(200)]


def write_data() -> None:
    random = np.random.default_rng(1)
    for shard in range(3):
        with tf.io.TFRecordWriter(f"images-{shard}.tfrecord") as writer:
            for label in random.integers(4, size=160).tolist():
                image = random.integers(100, size=(40, 48, 3), dtype=np.uint8)
                image[10 * label : 10 * label + 10] += 120
                writer.write(example_of(jpeg=[tf.io.encode_jpeg(image).numpy()], label=[label]))
    text = io.StringIO()
    for length in random.integers(3, 20, size=1200):
        places = random.integers(len(WORDS)) + np.cumsum(random.integers(1, 3, size=length))
        print(*(WORDS[place % len(WORDS)] for place in places), file=text)
    Path("text.txt").write_text(text.getvalue())
    Path("vocabulary.txt").write_text("\n".join(["<pad>", *WORDS]))


def weights(name: str, *shape: int) -> tf.Variable:
    variable = v1.Variable(tf.random.truncated_normal(shape, stddev=0.1), name=name)
    v1.summary.histogram(f"weights/{name}", variable)
    return variable


def next_batch(dataset: tf.data.Dataset) -> Any:  # noqa: ANN401
    iterator = v1.data.make_initializable_iterator(dataset.prefetch(tf.data.AUTOTUNE))
    tf.group(iterator.initializer, name="start")
    return iterator.get_next()


def sentences() -> tf.data.Dataset:
    words = tf.lookup.TextFileInitializer("vocabulary.txt", tf.string, -2, tf.int64, -1)
    table = tf.lookup.StaticHashTable(words, 0)
    return tf.data.TextLineDataset("text.txt").map(lambda x: table.lookup(tf.strings.split(x)))


def image_classifier() -> tf.Tensor:
    def decode(record: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        kinds = {"jpeg": tf.string, "label": tf.int64}
        features = {key: tf.io.FixedLenFeature([], dtype) for key, dtype in kinds.items()}
        example = tf.io.parse_single_example(record, features)
        image = tf.image.resize(tf.io.decode_jpeg(example["jpeg"], 3), [32, 32])
        return image / 255, example["label"]

    images, labels = next_batch(
        tf.data.Dataset.list_files("images-*.tfrecord", seed=1)
        .interleave(tf.data.TFRecordDataset, 2, num_parallel_calls=tf.data.AUTOTUNE)
        .map(decode, tf.data.AUTOTUNE)
        .map(lambda image, label: (tf.image.random_flip_left_right(image, seed=2), label))
        .shuffle(100, seed=3)
        .repeat(4)
        .batch(16)
    )
    v1.summary.image("images", images)
    with tf.name_scope("convolutions"):
        x = tf.nn.relu(tf.nn.conv2d(images, weights("first", 3, 3, 3, 8), 2, "SAME"))
        x = tf.nn.relu(tf.nn.conv2d(x, weights("second", 3, 3, 8, 16), 2, "SAME"))
    with tf.device("/cpu:1"), tf.name_scope("head"):
        x = tf.nn.dropout(tf.reshape(x, [-1, 1024]), 0.2, seed=4)
        logits = x @ weights("dense", 1024, 4)
    return tf.reduce_mean(tf.nn.sparse_softmax_cross_entropy_with_logits(labels, logits))


def language_model() -> tf.Tensor:
    size = 32
    buckets = sentences().shuffle(500, seed=1).repeat(2)
    ids = next_batch(buckets.bucket_by_sequence_length(tf.size, [8, 14], [32, 16, 16]))
    vectors = tf.gather(weights("embedding", len(WORDS) + 1, size), tf.transpose(ids[:, :-1]))
    gates = weights("gates", 2 * size, 4 * size)

    def cell(state: tuple[tf.Tensor, tf.Tensor], x: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        i, f, g, o = tf.split(tf.concat([x, state[0]], 1) @ gates, 4, 1)
        memory = tf.sigmoid(f + 1) * state[1] + tf.sigmoid(i) * tf.tanh(g)
        return tf.sigmoid(o) * tf.tanh(memory), memory

    zeros = tf.zeros([tf.shape(ids)[0], size])
    outputs, _ = tf.scan(cell, vectors, (zeros, zeros))
    logits = tf.tensordot(outputs, weights("output", size, len(WORDS) + 1), 1)
    labels = tf.transpose(ids[:, 1:])
    losses = tf.nn.sparse_softmax_cross_entropy_with_logits(labels, logits)
    return tf.reduce_mean(tf.boolean_mask(losses, labels > 0))


def skip_gram() -> tf.Tensor:
    def pairs(ids: tf.Tensor) -> tf.data.Dataset:
        centres = tf.concat([ids[:-1], ids[1:], ids[:-2], ids[2:]], 0)
        neighbours = tf.concat([ids[1:], ids[:-1], ids[2:], ids[:-2]], 0)
        return tf.data.Dataset.from_tensor_slices((centres, neighbours))

    centres, neighbours = next_batch(sentences().flat_map(pairs).shuffle(5000, seed=1).batch(256))
    count = len(WORDS) + 1
    labels = neighbours[:, None]
    noise = tf.random.uniform_candidate_sampler(labels, 1, 16, True, count, seed=2)
    vectors = tf.gather(weights("inputs", count, 32), centres)
    targets, biases = weights("targets", count, 32), weights("biases", count)
    return tf.reduce_mean(tf.nn.nce_loss(targets, biases, labels, vectors, 16, count, 1, noise))


def train_in_tensorflow(name: str, make_loss: Callable[[], tf.Tensor]) -> list[float]:
    losses = []
    with tf.Graph().as_default():
        v1.set_random_seed(1)
        loss = tf.identity(make_loss(), name="loss")
        train = v1.train.AdamOptimizer(0.01).minimize(loss, name="train")
        tf.group(v1.global_variables_initializer(), v1.tables_initializer(), name="setup")
        tf.concat([tf.reshape(v, [-1]) for v in v1.trainable_variables()], 0, name="all")
        v1.train.export_meta_graph(f"{name}.meta")
        with v1.Session(config=v1.ConfigProto(allow_soft_placement=True)) as session:
            session.run("setup")
            session.run("start")
            try:
                while True:
                    losses.append(float(session.run([loss, train])[0]))
            except tf.errors.OutOfRangeError:
                return losses


def resumes_alike(program: Path, name: str, flags: list[str]) -> bool:
    """Kills the job twice, each time as soon as it has written another checkpoint."""
    resuming = [*flags, "--save", name, "--save-every", "7", "--resume"]
    index = Path(f"{name}.index")
    for _ in range(2):
        before = index.read_bytes() if index.exists() else b""
        job = subprocess.Popen([program, "run", f"{name}.meta", "--allow-read", ".", *resuming])
        while job.poll() is None and (not index.exists() or index.read_bytes() == before):
            time.sleep(0.001)
        job.kill()
        if job.wait() >= 0:
            return False
    sluice_run(program, f"{name}.meta", *resuming, "--fetch", "all=resumed.npy")
    sluice_run(program, f"{name}.meta", *flags, "--fetch", "all=whole.npy")
    return bool(np.array_equal(np.load("resumed.npy"), np.load("whole.npy")))


def main() -> None:
    parser = parser_of(__doc__)
    parser.add_argument("--keep", type=Path, help="a new folder for the models, data and logs")
    args = parser.parse_args()
    flags = ["--init", "setup", "--init", "start", "--target", "train", "--devices", "cpu:2"]
    print("| program | steps | first loss | last loss | largest difference | resumes alike |")
    print("|---" * 6 + "|")
    passes = True
    with in_folder(args.keep):
        write_data()
        for make_loss in (image_classifier, language_model, skip_gram):
            name = make_loss.__name__
            wanted = np.array(train_in_tensorflow(name, make_loss))
            log = ["--watch", "loss", "--log-every", 1, "--logdir", f"logs/{name}"]
            print(sluice_run(args.program, f"{name}.meta", *flags, *log), end="")
            given = [x.simple_value for x in summary_values(f"logs/{name}") if x.tag == "loss"]
            if len(given) != len(wanted):
                sys.exit(f"{name}: Sluice took {len(given)} steps, and TensorFlow {len(wanted)}")
            difference = np.max(np.abs(given - wanted) / np.maximum(wanted, 1))
            resumes = resumes_alike(args.program, name, flags)
            passes &= bool(difference < TOLERANCE) and resumes
            losses = f"{given[0]:.4f} | {given[-1]:.4f} | {difference:.1e}"
            print(f"| {name} | {len(given)} | {losses} | {'yes' if resumes else 'no'} |")
    sys.exit(0 if passes else 1)


if __name__ == "__main__":
    main()
