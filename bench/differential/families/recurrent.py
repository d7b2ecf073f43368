"""TensorFlow's fused recurrent cells, and the networks of cuDNN."""

import tensorflow.compat.v1 as tf
from tensorflow.python.ops import rnn_grad  # noqa: F401  # It registers the gradients.

from ..draw import WIDE_FLOATS, Draw, DType, Outputs, Tensor, constant, op

GATES = {"rnn_relu": 1, "rnn_tanh": 1, "gru": 3, "lstm": 4}


def _tensors(d: Draw, dtype: DType, *shapes: list[int]) -> list[Tensor]:
    wrong = d.mistake(-1, *range(len(shapes)))
    return [
        d.tensor([*shape[:-1], shape[-1] + (i == wrong)], dtype, -1, 1)
        for i, shape in enumerate(shapes)
    ]


def _lstm_inputs(d: Draw, steps: list[int], dtype: DType) -> list[Tensor]:
    batch, size, units = d.shape(3, 3, empty=0)
    states, weights = [[batch, units]] * 2, [size + units, 4 * units]
    *first, bias = _tensors(d, dtype, [*steps, batch, size], *states, weights, [4 * units])
    return [*first, *(d.tensor([units], dtype, -1, 1) for _ in range(3)), bias]


def lstm_cell(d: Draw) -> Outputs:
    inputs, peeps = _lstm_inputs(d, [], d.choice([tf.float32, tf.float32, tf.float16])), d.flip()
    outputs = op("LSTMBlockCell", *inputs, d.choice([0, 1]), d.choice([-1, 0.5]), peeps)
    upstream = [
        constant(d.values(inputs[1].shape, tf.float32, -1, 1), inputs[1].dtype) for _ in range(2)
    ]
    return outputs, op("LSTMBlockCellGrad", *inputs, *outputs[:6], *upstream, peeps)


def block_lstm(d: Draw) -> Outputs:
    steps = d.integer(1, 4)
    inputs = _lstm_inputs(d, [steps], d.choice([tf.float32, tf.float32, tf.float16]))
    length = constant(d.integer(1, steps), tf.int64)  # TensorFlow aborts at a greater one.
    name, attrs = d.choice([("BlockLSTM", {"forget_bias": d.choice([0, 1])}), ("BlockLSTMV2", {})])
    peeps = d.flip()
    outputs = op(name, length, *inputs, cell_clip=d.choice([0, 0.5]), use_peephole=peeps, **attrs)
    upstream = [constant(d.values(outputs.h.shape, tf.float32, -1, 1), outputs.h.dtype)] * 2
    backward = op(name.replace("LSTM", "LSTMGrad"), length, *inputs, *outputs, *upstream, peeps)
    if name.endswith("V2"):
        d.skip_gradients()  # TensorFlow's take the gates in the order of the first version.
    # TensorFlow leaves the gates past the length unset.
    others = [*(output[:length] for output in outputs), *backward]
    return outputs.cs, outputs.h, [tf.stop_gradient(other) for other in others]


def gru_cell(d: Draw) -> Outputs:
    batch, size, units = d.shape(3, 3, empty=0)
    weights = [[size + units, 2 * units], [size + units, units], [2 * units], [units]]
    inputs = _tensors(d, tf.float32, [batch, size], [batch, units], *weights)
    outputs = op("GRUBlockCell", *inputs)
    upstream = constant(d.values([batch, units], tf.float32), tf.float32)
    return outputs, op("GRUBlockCellGrad", *inputs, *outputs[:3], upstream)


def _cudnn_step(mode: str, of_x: list[Tensor], of_h: list[Tensor], h: Tensor, c: Tensor) -> Outputs:
    """The next h and c, from what x and h add to each gate."""
    sums = [a + b for a, b in zip(of_x, of_h, strict=True)]
    if mode == "lstm":
        c = tf.sigmoid(sums[1]) * c + tf.sigmoid(sums[0]) * tf.tanh(sums[2])
        return tf.sigmoid(sums[3]) * tf.tanh(c), c
    if mode == "gru":
        kept = tf.sigmoid(sums[1])
        return kept * h + (1 - kept) * tf.tanh(of_x[2] + tf.sigmoid(sums[0]) * of_h[2]), c
    return (tf.tanh if mode == "rnn_tanh" else tf.nn.relu)(sums[0]), c


def _cudnn_pass(
    mode: str, x: Tensor, state: Outputs, pieces: list[Tensor], lengths: Tensor, is_reversed: bool
) -> Outputs:
    """`pieces` are the matrices for x and for h, and then the biases of each."""
    gates, (h, c), ys = GATES[mode], state, {}
    for step in range(x.shape[0])[:: -1 if is_reversed else 1]:
        terms = [
            tf.matmul(x[step] if i < gates else h, pieces[i], transpose_b=True)
            + pieces[2 * gates + i]
            for i in range(2 * gates)
        ]
        new_h, new_c = _cudnn_step(mode, terms[:gates], terms[gates:], h, c)
        runs = step < lengths
        ys[step] = tf.where(runs, new_h, tf.zeros_like(h))
        h, c = tf.where(runs, new_h, h), tf.where(runs, new_c, c)
    return tf.stack([ys[step] for step in sorted(ys)]), h, c


def cudnn_network(d: Draw) -> Outputs:
    """TensorFlow has these ops only on a GPU, so it computes the same from plain ones."""
    version, mode, dtype = d.choice(["", "V2", "V3"]), d.choice(list(GATES)), d.choice(WIDE_FLOATS)
    layers, directions, steps = d.integer(1, 2), d.integer(1, 2), d.integer(1, 2)
    batch, size, units = d.shape(3, 3, empty=0)
    lengths = constant(d.integers([batch], 1 if version == "V3" else steps, steps), tf.int32)
    x = y = d.tensor([steps, batch, size], dtype)
    h, c = (d.tensor([layers * directions, batch, units], dtype, -1, 1) for _ in range(2))
    weights, biases, results = [], [], []
    for number in range(layers * directions):
        widths = [y.shape[2]] * GATES[mode] + [units] * GATES[mode]
        weights += [d.tensor([units, width], dtype, -1, 1) for width in widths]
        biases += [d.tensor([units], dtype, -1, 1) for _ in widths]
        pieces = weights[-len(widths) :] + biases[-len(widths) :]
        is_reversed = number % directions == 1
        results.append(_cudnn_pass(mode, y, (h[number], c[number]), pieces, lengths, is_reversed))
        if number % directions == directions - 1:
            y = tf.concat([result[0] for result in results[-directions:]], 2)
    plain = [
        y,
        *(tf.stack([result[i] for result in results]) for i in range(1, 2 + (mode == "lstm"))),
    ]

    attrs = {"rnn_mode": mode, "direction": ["uni", "bi"][directions - 1] + "directional"}
    params = tf.concat([tf.reshape(piece, [-1]) for piece in weights + biases], 0)
    tested = op("CudnnRNN" + version, x, h, c, params, *[lengths] * (version == "V3"), **attrs)
    sizes, counts = (layers, units, size), [len(weights)] * (1 + bool(version))
    joined = op(
        "CudnnRNNCanonicalToParams" + "V2" * bool(version), *sizes, weights, biases, **attrs
    )
    split = op("CudnnRNNParamsToCanonical" + "V2" * bool(version), *sizes, params, *counts, **attrs)
    count = op("CudnnRNNParamsSize", *sizes, dtype, tf.int32, **attrs)
    layout = map(
        d.substitute,
        [params, [params.shape[0]], *weights, *biases],
        [joined, count, *split[0], *split[1]],
    )
    return [*map(d.substitute, plain, tested), *map(tf.stop_gradient, layout)]
