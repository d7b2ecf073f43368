import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import sluice
from sluice import ops, optimizers

X = np.float32([[1, -2, 3], [4, 5, -6]])


def evaluate(function, value=X):
    graph = sluice.Graph()
    x = graph.placeholder(value.dtype, value.shape)
    y = function(x)
    return sluice.Session(graph).run(y, {x: value})


@pytest.mark.parametrize(
    "function",
    [
        lambda x: 1 + x * 0.5 - (2 - x) / 4,
        lambda x: 3 / x + 2**x - x**2,
        lambda x: x // 2 + x % 4 + 7 // x + 7 % x,
        lambda x: abs(-x) * np.array([1.0, 2.0, 3.0]),
        lambda x: np.ones((4, 2)) @ x @ [[1.0], [2.0], [3.0]],
        lambda x: x[None] @ np.ones((5, 3, 2)),
        lambda x: (x > 1) & (x <= 4) | ~(x >= -2) | (x < -9),
        lambda x: x[1, ::-1],
        lambda x: x[..., None, -1],
        lambda x: x[:, 1:],
        lambda x: x[[1, 1, 0]],
        lambda x: x.astype(np.int64) / 2,
    ],
)
def test_operators_mean_what_numpys_do(function):
    result, wanted = evaluate(function), function(X)
    assert result.shape == wanted.shape
    assert_allclose(result, wanted, rtol=1e-6)


@pytest.mark.parametrize(
    ("function", "wanted"),
    [
        (lambda x: ops.log(ops.exp(x)) + ops.sqrt(ops.square(x)), X + abs(X)),
        (lambda x: ops.tanh(x) + ops.sigmoid(x), np.tanh(X) + 1 / (1 + np.exp(-X))),
        (lambda x: ops.where(ops.equal(x, 1), 9, ops.relu(x)), [[9, 0, 3], [4, 5, 0]]),
        (lambda x: ops.minimum(2, ops.maximum(x, 0)), X.clip(0, 2)),
        (ops.sum, 5),
        (lambda x: ops.mean(x, 0), X.mean(0)),
        (lambda x: ops.max(x, [1], keepdims=True), [[3], [5]]),
        (ops.argmax, [2, 1]),
        (lambda x: ops.sum(ops.softmax(x), -1), [1, 1]),
        (lambda x: ops.einsum("ij,kj->ik", x, x), X @ X.T),
        (lambda x: ops.reshape(ops.transpose(x), [-1]), X.T.ravel()),
        (lambda x: ops.concat([x, ops.stack([x[0]])]), X[[0, 1, 0]]),
        (lambda x: ops.one_hot(ops.argmax(x), 3), [[0, 0, 1], [0, 1, 0]]),
        (lambda x: ops.dropout(x, 0), X),
        (lambda x: ops.mean_squared_error(x, X + 2), 4),
        (lambda x: ops.binary_cross_entropy(x * 0, X > 0), np.log(2)),
        (lambda x: ops.categorical_cross_entropy(x * 0, [0, 2]), np.log(3)),
        (lambda x: ops.gradients(x * ops.stop_gradient(x), [x])[0], X),
    ],
)
def test_functions_match_numpy(function, wanted):
    assert_allclose(evaluate(function), wanted, rtol=1e-5, atol=1e-6)


def test_layers_add_their_variables(graph):
    x = graph.placeholder(shape=[None, 5, 4])
    y = ops.dense(ops.layer_norm(ops.attention(x, x, heads=2)), 3, name="last")
    assert y.shape == (None, 5, 3)
    assert ("last/kernel", "float32", (4, 3)) in sluice.Session(graph).variables


def test_any_op_takes_attrs_of_each_kind(graph):
    image = graph.constant(np.ones((1, 3, 3, 1), np.float32))
    pooled = graph.op("AvgPool", image, ksize=(1, 2, 2, 1), strides=[1] * 4, padding="VALID")
    buckets = graph.op("Bucketize", pooled, boundaries=[0.5, 2])
    leaky = graph.op("LeakyRelu", -pooled, alpha=0.25)
    total = graph.op("Cumsum", [1, 2, 3], 0, reverse=True)
    checked = graph.op("EnsureShape", total, shape=sluice.Shape([None]))
    assert graph.op("Shape", image, out_type=np.int64).dtype == "int64"
    session = sluice.Session(graph)
    assert session.run(checked).tolist() == [6, 5, 3]
    assert session.run(buckets).ravel().tolist() == [1] * 4
    assert session.run(leaky).ravel().tolist() == [-0.25] * 4


def test_a_graph_stays_usable_after_an_error(graph):
    x = graph.placeholder(shape=[2, 3], name="x")
    with pytest.raises(ValueError, match=r"MatMul.*\[2,3\]"):
        x @ x
    with pytest.raises(LookupError, match="no such op"):
        graph.op("Nope", x)
    with pytest.raises(ZeroDivisionError):
        ops.cond(x[0, 0] > 0, lambda: x, lambda: 1 / 0)
    with pytest.raises(TypeError, match="no value until"):
        bool(x > 0)
    y = -graph["x"]
    assert_array_equal(sluice.Session(graph).run(y, {x: X}), -X)


def test_scopes_end_with_their_blocks(graph):
    v = graph.variable(0)
    with graph.name_scope("inner"), graph.control_dependencies(v.assign_add(1)):
        one = graph.constant(1, name="one")
    two = graph.constant(2, name="one")
    session = sluice.Session(graph)
    session.run([one, two])
    session.run(two)
    assert (one.name, two.name, session.run(v)) == ("inner/one", "one", 1)


def test_gradients_pass_through_branches_and_loops(graph):
    x = graph.placeholder(shape=[])
    size = ops.cond(x < 0, lambda: -x, lambda: x)
    y, turns = ops.while_loop(lambda y, _: y > 1, lambda y, n: (y / 2, n + 1), [size, 0])
    slope, none = ops.gradients(y, [x, graph.constant(1.0)])
    assert none is None
    assert sluice.Session(graph).run([y, turns, slope], {x: -5}) == [0.625, 3, -0.125]


@pytest.mark.parametrize(
    "optimizer",
    [
        optimizers.GradientDescent(0.1, clip_norm=1),
        optimizers.Momentum(0.02, use_nesterov=True),
        optimizers.Adagrad(1),
        optimizers.RMSProp(0.02),
        optimizers.Adam(0.1),
    ],
)
def test_each_optimizer_finds_the_minimum(graph, optimizer):
    w = graph.variable(0.0)
    step = optimizer.minimize(ops.square(w - 3))
    session = sluice.Session(graph)
    for _ in range(300):
        session.run(step)
    assert session.run(w) == pytest.approx(3, abs=0.05)


def test_a_saved_graph_loads(graph, tmp_path):
    (graph.placeholder(name="x") + graph.variable(1.0)).named("y")
    graph.initializer()
    graph.save(tmp_path / "graph.pbtxt")
    session = sluice.load(tmp_path / "graph.pbtxt")
    session.run(targets=["init"])
    assert session.run("y", {"x": 1}) == 2
    parsed = sluice.Graph.load((tmp_path / "graph.pbtxt").read_bytes())
    assert parsed.operation("y").type == "Identity"
