"""Ops that change variables, and stateless random ops."""

from collections.abc import Callable

import numpy as np
import tensorflow.compat.v1 as tf

from ..draw import FLOATS, INDICES, WIDE_FLOATS, Array, Draw, DType, Outputs, Tensor, constant, op

DTYPES = [*WIDE_FLOATS, *INDICES, tf.float16]

# The number of slots, the inputs after them, and a flag.
ADAM_INPUTS = "beta1_power beta2_power lr beta1 beta2 epsilon grad"
OPTIMIZERS = {
    "GradientDescent": (0, "alpha grad", None),
    "ProximalGradientDescent": (0, "alpha l1 l2 grad", None),
    "Momentum": (1, "lr grad momentum", "use_nesterov"),
    "KerasMomentum": (1, "lr grad momentum", "use_nesterov"),
    "Adagrad": (1, "lr grad", "update_slots"),
    "AdagradV2": (1, "lr epsilon grad", "update_slots"),
    "ProximalAdagrad": (1, "lr l1 l2 grad", None),
    "Adadelta": (2, "lr rho epsilon grad", None),
    "RMSProp": (2, "lr rho momentum epsilon grad", None),
    "CenteredRMSProp": (3, "lr rho momentum epsilon grad", None),
    "Adam": (2, ADAM_INPUTS, "use_nesterov"),
    "AdamWithAmsgrad": (3, ADAM_INPUTS, None),
    "AdaMax": (2, "beta1_power lr beta1 beta2 epsilon grad", None),
    "AddSign": (1, "lr alpha sign_decay beta grad", None),
    "PowerSign": (1, "lr logbase sign_decay beta grad", None),
    "AdagradDA": (2, "grad lr l1 l2 global_step", None),
    "Ftrl": (2, "grad lr l1 l2 lr_power", "multiply_linear_by_lr"),
    "FtrlV2": (2, "grad lr l1 l2 l2_shrinkage lr_power", "multiply_linear_by_lr"),
}


def _after(
    d: Draw, name: str, values: list[Array], dtype: DType, update: Callable[..., Tensor]
) -> list[Tensor]:
    """The variables, once `update(op name, *variables)` has changed them in either of its forms."""
    is_resource = d.flip() or not hasattr(tf.raw_ops, name)
    variables = [tf.Variable(constant(value, dtype), use_resource=is_resource) for value in values]
    handles = [v.handle if is_resource else v.op.outputs[0] for v in variables]
    with tf.control_dependencies([v.initializer for v in variables]):
        done = update("Resource" + name if is_resource else name, *handles)
    with tf.control_dependencies([done]):
        return [v.read_value() for v in variables]


def _optimize(d: Draw, prefix: str) -> Outputs:
    name = d.choice([n for n in OPTIMIZERS if hasattr(tf.raw_ops, f"Resource{prefix}{n}")])
    slots, settings, flag = OPTIMIZERS[name]
    shape, dtype = d.shape(1, 2, empty=0), d.choice([*WIDE_FLOATS, *WIDE_FLOATS, tf.float16])
    inputs = []
    for setting in settings.split():
        if setting == "lr_power":
            inputs.append(constant(d.choice([-0.5, -0.7, 0]), dtype))
        elif setting == "global_step":
            inputs.append(constant(d.integer(1, 4), tf.int64))
        elif setting != "grad":
            inputs.append(constant(d.values([], dtype, 0.2, 0.8), dtype))
        elif prefix == "Apply":
            inputs.append(constant(d.values(shape, dtype, -1, 1), dtype))
        else:
            rows = d.random.permutation(shape[0])[: d.integer(1, shape[0])]
            inputs += [
                constant(d.values([len(rows), *shape[1:]], dtype, -1, 1), dtype),
                d.index(rows),
            ]
    # Later slots are greater, so that a mean square exceeds the square of its mean.
    values = [d.values(shape, dtype, -1, 1)]
    values += [d.values(shape, dtype, 0.5, 1) + slot for slot in range(slots)]
    attrs = {flag: d.flip()} if flag else {}
    return _after(d, prefix + name, values, dtype, lambda *head: op(*head, *inputs, **attrs))


def dense_step(d: Draw) -> Outputs:
    return _optimize(d, "Apply")


def sparse_step(d: Draw) -> Outputs:
    return _optimize(d, "SparseApply")


def scatter(d: Draw) -> Outputs:
    name = "Scatter" + d.choice(["Update", "Add", "Sub", "Mul", "Div", "Min", "Max"])
    shape, dtype, picks = d.shape(1, 3, empty=0), d.choice(DTYPES), d.shape(0, 1)
    rows = d.index(d.integers(picks, 0, shape[0] - 1))
    updates = constant(d.values(d.choice([picks + shape[1:], []]), dtype, 1, 2), dtype)
    table = d.values(shape, dtype, -9, 9)
    return _after(d, name, [table], dtype, lambda *head: op(*head, rows, updates))


def scatter_nd(d: Draw) -> Outputs:
    name = "ScatterNd" + d.choice(["Update", "Add", "Sub", "Min", "Max"])
    shape, dtype, count = d.shape(1, 3, empty=0), d.choice(DTYPES), d.integer(1, 5)
    depth = d.integer(1, len(shape))
    points = d.index(np.stack([d.integers([count], 0, size - 1) for size in shape[:depth]], -1))
    updates = constant(d.values([count, *shape[depth:]], dtype), dtype)
    table = d.values(shape, dtype)
    return _after(d, name, [table], dtype, lambda *head: op(*head, points, updates))


def slice_assign(d: Draw) -> Outputs:
    shape, dtype = d.shape(1, empty=0), d.choice(DTYPES)
    table = d.values(shape, dtype)
    bounds = [(d.axis(size), d.integer(-6, 6), d.choice([-2, -1, 1, 2])) for size in shape]
    sliced = table[tuple(slice(*bound) for bound in bounds)].shape
    value = constant(d.values(d.broadcastable(sliced), dtype), dtype)
    inputs = [constant(part, tf.int32) for part in np.transpose(bounds)]
    return _after(d, "StridedSliceAssign", [table], dtype, lambda *head: op(*head, *inputs, value))


def stateless_random(d: Draw) -> Outputs:
    name = d.choice(["RandomUniform", "RandomNormal", "TruncatedNormal", "RandomUniformInt"])
    shape, seed = d.index(d.shape()), d.index(d.integers([2], -99, 2**31 - 1))
    key, counter = op("StatelessRandomGetKeyCounter", seed)
    version, source = d.choice([("", [seed]), ("V2", [key, counter, 1])])
    index = d.choice(INDICES)
    rest = [constant(-5, index), constant(999, index)] if "Int" in name else [d.choice(FLOATS)]
    return op(f"Stateless{name}{version}", shape, *source, *rest), key, counter
