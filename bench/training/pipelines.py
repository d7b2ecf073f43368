"""Checks that Sluice gives TensorFlow's elements, in its order, for pipelines of every kind.

Each runs in a graph at 1 and 4 threads, is stopped and resumed, and runs within a tf.function.
"""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import tensorflow as tf

from . import cases
from .common import in_folder, parser_of, session_with, sluice_run, v1


def folded(digest: tf.Tensor, element: object) -> tf.Tensor:
    tensors = tf.nest.flatten(element, expand_composites=True)
    text = tf.strings.join([tf.as_string(digest), *map(tf.io.serialize_tensor, tensors)])
    return tf.strings.to_hash_bucket_fast(text, 2**62)


def check_graph(program: Path, next_element: Callable[[], Any]) -> list[str]:
    """Returns what Sluice gave wherever that differs."""
    with tf.Graph().as_default(), session_with(2) as session:
        digest = v1.Variable(0, dtype=tf.int64)
        step = tf.group(digest.assign(folded(digest, next_element())), name="advance")
        tf.identity(digest, name="digest")
        variables = v1.variables_initializer(v1.global_variables() + v1.local_variables())
        starts = v1.get_collection("start")
        init = tf.group(variables, v1.tables_initializer(), starts, name="setup")
        v1.train.export_meta_graph("model.meta")
        session.run(init)
        coordinator = tf.train.Coordinator()
        threads = v1.train.start_queue_runners(session, coordinator)
        try:
            while True:
                session.run(step)
        except tf.errors.OutOfRangeError:
            wanted = f"digest: int64[] {session.run(digest)}\n"
        coordinator.request_stop()
        coordinator.join(threads)

    def run(*flags: object) -> str:
        common = ["--init", "setup", "--target", "advance", "--fetch", "digest", "--timeout", 20]
        return sluice_run(program, "model.meta", *common, *flags)

    results = {f"{threads} threads": run("--threads", threads) for threads in (1, 4)}
    run("--steps", 2, "--save", "job", "--threads", 4)
    run("--steps", 2, "--restore", "job", "--save", "job", "--threads", 1)
    results["resumed"] = run("--restore", "job", "--threads", 2)
    return [f"{how}: {given}" for how, given in results.items() if given != wanted]


def iterated(make: Callable[[], Any], is_one_shot: bool = False) -> Callable[[], Any]:
    def next_element() -> Any:  # noqa: ANN401
        if is_one_shot:
            return v1.data.make_one_shot_iterator(make()).get_next()
        iterator = v1.data.make_initializable_iterator(make())
        v1.add_to_collection("start", iterator.initializer)
        return iterator.get_next()

    return next_element


def by_handle() -> Any:  # noqa: ANN401
    handle = v1.data.make_one_shot_iterator(cases.numbers().batch(4)).string_handle()
    return v1.data.Iterator.from_string_handle(handle, tf.int64).get_next()


def check_function(program: Path, make: Callable[[], Any]) -> list[str]:
    """Goes through the dataset twice: with a loop over it, and with one over its iterator."""

    @tf.function(input_signature=[])  # type: ignore[untyped-decorator, unused-ignore]
    def serve() -> dict[str, tf.Tensor]:
        dataset = make()
        digest = tf.constant(0, tf.int64)
        for element in dataset:
            digest = folded(digest, element)
        for element in iter(make()):
            digest = folded(digest, element)
        return {"digest": digest}

    cases.TABLES.clear()
    traced = serve.get_concrete_function()
    wanted = f"digest: int64[] {traced()['digest'].numpy()}\n"
    module = tf.Module()
    module.tables = list(cases.TABLES)
    tf.saved_model.save(module, "model", signatures=traced)
    given = sluice_run(program, "model", "--signature", "serving_default", "--timeout", 20)
    return [] if given == wanted else [f"in a function: {given}"]


def main() -> None:
    parser = parser_of(__doc__)
    parser.add_argument("names", nargs="*", help="the pipelines to check (default: all)")
    args = parser.parse_args()
    graphs = {name: iterated(make) for name, make in cases.DATASETS.items()} | cases.QUEUES
    graphs["one_shot"] = iterated(cases.DATASETS["parse_each"], is_one_shot=True)
    graphs["feedable"] = by_handle
    failures = 0
    tf.get_logger().setLevel("ERROR")  # It would say of each queue that queues are deprecated.
    with in_folder():
        cases.write_files()
        for name in args.names or graphs:
            faults = check_graph(args.program, graphs[name])
            if name in cases.DATASETS:
                faults += check_function(args.program, cases.DATASETS[name])
            failures += bool(faults)
            for fault in faults:
                print(f"{name}, {fault.strip()}", flush=True)
    print(f"{len(args.names or graphs) - failures} pipelines agree, and {failures} differ")
    sys.exit(1 if failures else 0)


if __name__ == "__main__":
    main()
