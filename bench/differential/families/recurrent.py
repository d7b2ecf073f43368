"""TensorFlow's fused recurrent cells. It cannot run cuDNN's on a CPU."""

import tensorflow.compat.v1 as tf
from tensorflow.python.ops import rnn_grad  # noqa: F401  # It registers the gradients.

from ..draw import Draw, DType, Outputs, Tensor, constant, op


def _tensors(d: Draw, dtype: DType, *shapes: list[int]) -> list[Tensor]:
    wrong = d.mistake(-1, *range(len(shapes)))
    return [
        d.tensor([*shape[:-1], shape[-1] + (i == wrong)], dtype, -1, 1) for i, shape in enumerate(shapes)
    ]


def _lstm_inputs(d: Draw, steps: list[int], dtype: DType) -> list[Tensor]:
    batch, size, units = d.shape(3, 3, empty=0)
    states, weights = [[batch, units]] * 2, [size + units, 4 * units]
    return _tensors(d, dtype, [*steps, batch, size], *states, weights, *[[units]] * 3, [4 * units])


def lstm_cell(d: Draw) -> Outputs:
    inputs, peeps = _lstm_inputs(d, [], d.choice([tf.float32, tf.float32, tf.float16])), d.flip()
    outputs = op("LSTMBlockCell", *inputs, d.choice([0, 1]), d.choice([-1, 0.5]), peeps)
    upstream = [constant(d.values(inputs[1].shape, tf.float32, -1, 1), inputs[1].dtype) for _ in range(2)]
    return outputs, op("LSTMBlockCellGrad", *inputs, *outputs[:6], *upstream, peeps)


def block_lstm(d: Draw) -> Outputs:
    steps = d.integer(1, 4)
    inputs = _lstm_inputs(d, [steps], d.choice([tf.float32, tf.float32, tf.float16]))
    length = constant(d.mistake(d.integer(1, steps), steps + 1), tf.int64)
    name, attrs = d.choice([("BlockLSTM", {"forget_bias": d.choice([0, 1])}), ("BlockLSTMV2", {})])
    outputs = op(name, length, *inputs, cell_clip=d.choice([0, 0.5]), use_peephole=d.flip(), **attrs)
    # TensorFlow leaves the gates past the length unset.
    return outputs.cs, outputs.h, [tf.stop_gradient(output[:length]) for output in outputs]


def gru_cell(d: Draw) -> Outputs:
    batch, size, units = d.shape(3, 3, empty=0)
    weights = [[size + units, 2 * units], [size + units, units], [2 * units], [units]]
    inputs = _tensors(d, tf.float32, [batch, size], [batch, units], *weights)
    outputs = op("GRUBlockCell", *inputs)
    upstream = constant(d.values([batch, units], tf.float32), tf.float32)
    return outputs, op("GRUBlockCellGrad", *inputs, *outputs[:3], upstream)
