import doctest
import html
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_allclose

import sluice
from sluice import errors, ops, optimizers


def test_the_packages_own_example_is_right():
    assert doctest.testmod(sluice) == (0, 5)


def test_a_signature_takes_its_inputs_in_order_or_by_key(model):
    serve = sluice.load(model).signature()
    assert serve.feeds["x"][1:] == ("float32", (None, 2))
    assert serve(x=[[1, 10]])["y"].tolist() == serve([[1, 10]])["y"].tolist() == [[31, 42]]
    with pytest.raises(TypeError, match=r"needs \['x'\], but was given \['z'\]"):
        serve(z=1)
    with pytest.raises(TypeError, match="takes 1 values"):
        serve()


def test_results_have_the_form_of_the_fetches(graph):
    one = graph.constant(1, name="one")
    nothing = ops.group(one)
    run = sluice.Session(graph).run
    assert run("one") == 1
    assert run(nothing) is None
    assert run([nothing, one, nothing]) == [None, 1, None]
    assert run({"a": one, "b": nothing}) == {"a": 1, "b": None}


def test_errors_are_pythons_and_name_their_cause(model, tmp_path):
    with pytest.raises(errors.NotFoundError, match="absent"):
        sluice.load(tmp_path / "absent")
    with pytest.raises(TypeError, match="no option 'thread'"):
        sluice.load(model, thread=1)
    session = sluice.load(model)
    with pytest.raises(LookupError, match="serving_default"):
        session.signature("nope")
    with pytest.raises(ValueError, match=r"float32\[1,3\]"):
        session.signature()([[1, 2, 3]])
    with pytest.raises(ValueError, match="another graph"):
        session.run(sluice.Graph().constant(1))


def test_a_loaded_model_is_trained_and_exported(model, tmp_path):
    graph = sluice.Graph.load(model)
    signature = graph.signatures["serving_default"]
    x, y = graph[signature.inputs["x"]], graph[signature.outputs["y"]]
    step = optimizers.GradientDescent(0.5).minimize(ops.mean_squared_error(y, x))
    session = sluice.Session(graph)
    for _ in range(100):
        session.run(step, {x: np.eye(2)})
    session.export(tmp_path / "tuned")
    assert_allclose(sluice.load(tmp_path / "tuned").signature()([[1, 10]])["y"], [[1, 10]], 1e-4)


def test_a_built_graph_is_exported_with_its_signature(graph, tmp_path):
    x = graph.placeholder(shape=[None])
    signature = sluice.Signature({"x": x}, {"y": x * graph.variable(3.0)})
    sluice.Session(graph).export(tmp_path / "built", {"serving_default": signature})
    assert sluice.load(tmp_path / "built").signature()(x=[2])["y"] == [6]


def test_a_checkpoint_restores_and_warns_of_what_it_lacks(graph, tmp_path):
    v = graph.variable(1.0, name="v")
    double = v.assign(v * 2)
    session = sluice.Session(graph)
    session.run(double)
    session.save(tmp_path / "checkpoint")
    graph.variable(5.0, name="later")
    session = sluice.Session(graph)
    with pytest.warns(RuntimeWarning, match="later"):
        session.restore(tmp_path, allow_missing=True)
    assert session.run([v, "later"]) == [2, 5]


def test_threads_share_a_plan(model):
    serve = sluice.load(model).signature()
    with ThreadPoolExecutor(4) as pool:
        results = pool.map(lambda n: serve([[n, 0]])["y"][0, 1], range(200))
    assert [*results] == [*range(0, 400, 2)]


def test_another_thread_can_cancel_a_run(graph, endless):
    session = sluice.Session(graph)
    threading.Timer(0.2, session.cancel).start()
    with pytest.raises(errors.CancelledError):
        session.run(endless)


def test_ctrl_c_ends_a_run_each_time(graph, endless, ctrl_c):
    session = sluice.Session(graph, timeout=20)
    for _ in range(2):
        with pytest.raises(KeyboardInterrupt), ctrl_c():
            session.run(endless)
        signal.signal(signal.SIGINT, signal.default_int_handler)  # As a notebook does.


def test_a_programs_own_handler_lets_a_run_go_on(graph, endless, ctrl_c):
    signals = []
    signal.signal(signal.SIGINT, lambda *_: signals.append(1))
    with pytest.raises(TimeoutError), ctrl_c():
        sluice.Session(graph, timeout=1).run(endless)
    assert signals == [1]


def test_a_placement_gives_reasons_and_draws_itself(graph):
    with graph.device("/cpu:1"):
        table = graph.variable([1.0, 2.0], name="table")
    with graph.colocate_with(table):
        y = graph.op("Neg", table, name="<b>")
    planned = sluice.place(graph, [y], cpu_devices=2)
    actual = sluice.Session(graph, cpu_devices=2).compile(y).placement
    for placement in planned, actual:
        assert {name: why.device for name, why in placement.items()} == {
            "table": "cpu:1",
            "<b>": "cpu:1",
        }
        assert "colocated with table" in placement[y].reason
        assert "absent" not in placement
    assert "cpu:1" in repr(planned)
    assert planned.to_dot().startswith("digraph")
    x = graph.placeholder(shape=[100, 100])
    assert sluice.place(graph, [x @ x]).predicted_seconds > 0
    assert html.escape(planned.to_html()) in planned._repr_html_()
    assert "<b>" not in planned._repr_html_()


def test_running_a_model_loads_no_library_that_it_does_not_need(model):
    program = f"""import sluice
sluice.load({str(model)!r}).signature()([[1, 10]])
print(open("/proc/self/maps").read())"""
    maps = subprocess.check_output([sys.executable, "-c", program], text=True)
    assert "libsluice" in maps
    assert not any(name in maps for name in ("libmpi", "libicu", "libarchive"))
