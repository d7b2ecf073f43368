"""Maps, lists, stacks, and the arrays of each version of TensorFlow."""

import numpy as np
import tensorflow.compat.v1 as tf
import tensorflow.python.ops.map_ops  # noqa: F401 (it registers their gradients)

from ..draw import ANY, INDICES, WIDE_FLOATS, Draw, Outputs, as_of_version, constant, op


def tensor_map(d: Draw) -> Outputs:
    key_type, dtype = (
        d.choice([*INDICES, tf.float32, tf.string]),
        d.choice([*ANY, *WIDE_FLOATS * 9]),
    )
    key_shape, shape = d.shape(0, 1, empty=0), d.shape(0, 2)

    def key(number: int) -> Outputs:
        return constant(
            np.full(key_shape, str(number) if key_type == tf.string else number), key_type
        )

    held, outputs = op("EmptyTensorMap"), []
    present: set[int] = set()
    for _ in range(d.integer(1, 6)):
        number = d.integer(0, 3)
        if number in present and d.flip(0.4):
            held = op("TensorMapErase", held, key(d.mistake(number, 9)), dtype)
            present.remove(number)
        else:
            held = op("TensorMapInsert", held, key(number), d.tensor(shape, dtype))
            present.add(number)
            outputs.append(op("TensorMapLookup", held, key(d.mistake(number, 9)), dtype))
    outputs += [op("TensorMapLookup", held, key(number), dtype) for number in present]
    outputs += [op("TensorMapSize", held), op("TensorMapHasKey", held, key(d.integer(0, 3)))]
    if key_type != tf.string:  # The keys come in no particular order.
        outputs.append(tf.sort(op("TensorMapStackKeys", held, key_type), 0))
    return outputs


def early_array(d: Draw) -> Outputs:
    as_of_version(15)
    version, dtype = d.choice(["", "V2"]), d.choice(ANY)
    size, can_grow = d.integer(1, 4), d.flip()
    rows = d.tensor([size, *d.shape(0, 2)], dtype)
    d.skip_gradients()  # TensorFlow's are for the third version alone.
    handle = op(f"TensorArray{version}", 0 if can_grow else size, dtype, dynamic_size=can_grow)
    order = d.random.permutation(size).astype(np.int32)
    flow = tf.constant(0.0)

    writer = d.choice(["Write", "Scatter", "Split", *(["Unpack"] if version == "" else [])])
    if writer == "Write":
        for i in order:
            flow = op(f"TensorArrayWrite{version}", handle, d.mistake(i, -1), rows[i], flow)
    elif writer == "Scatter":
        flow = op(f"TensorArrayScatter{version}", handle, d.mistake(order, order[1:]), rows, flow)
    elif writer == "Split":
        lengths = np.ones(size, np.int64) * d.mistake(1, 2)
        flow = op(f"TensorArraySplit{version}", handle, rows, lengths, flow)
    else:
        flow = op("TensorArrayUnpack", handle, rows, flow)

    reader = d.choice(["Read", "Gather", "Concat", *(["Pack"] if version == "" else [])])
    places = {"Read": [d.mistake(order[0], size)], "Gather": [order[: d.integer(1, size)]]}
    read_type = d.mistake(dtype, tf.string)
    read = op(f"TensorArray{reader}{version}", handle, *places.get(reader, []), flow, read_type)
    outputs = tf.nest.flatten([read, op(f"TensorArraySize{version}", handle, flow)])
    with tf.control_dependencies(outputs):
        closed = op(f"TensorArrayClose{version}", handle)
    with tf.control_dependencies([closed]):
        return [tf.identity(output) for output in outputs]


def early_array_gradient(d: Draw) -> Outputs:
    as_of_version(15)
    version, dtype, shape = d.choice(["", "V2"]), d.choice(WIDE_FLOATS), d.shape(0, 2)
    handle, flow = op(f"TensorArray{version}", 2, dtype), tf.constant(0.0)
    for i in range(2):
        flow = op(f"TensorArrayWrite{version}", handle, i, d.tensor(shape, dtype), flow)
    sums = op(f"TensorArrayGrad{version}", handle, flow, "source")
    for _ in range(d.integer(0, 3)):
        flow = op(f"TensorArrayWrite{version}", sums, d.integer(0, 1), d.tensor(shape, dtype), flow)
    d.skip_gradients()
    return [op(f"TensorArrayRead{version}", sums, i, flow, dtype) for i in range(2)]


def stack(d: Draw) -> Outputs:
    version, dtype = d.choice(["", "V2"]), d.choice(ANY)
    name = tf.get_default_graph().unique_name("stack")
    handle = op("StackV2", -1, dtype, name) if version else op("Stack", dtype, name)
    count, steps = d.integer(0, 3), [tf.identity(0)]
    for step in range(2 * count + d.mistake(0, 1)):
        with tf.control_dependencies(steps[-1:]):
            if step < count:
                steps.append(op(f"StackPush{version}", handle, d.tensor(d.shape(), dtype)))
            else:
                steps.append(op(f"StackPop{version}", handle, dtype))
    d.skip_gradients()
    return steps


def early_list(d: Draw) -> Outputs:
    size, dtype = d.integer(1, 4), d.choice([*ANY, *WIDE_FLOATS * 9])
    rows = d.tensor([size, *d.shape(1, 2)], dtype)
    order = d.random.permutation(size).astype(np.int32)
    held = op("TensorListScatter", rows, d.mistake(order, order[1:], order - size), -1)
    return op("TensorListConcat", held, dtype, d.choice([None, rows.shape[1:]]))
