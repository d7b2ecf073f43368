// Building graphs. A builder keeps its first error, which the package takes after each call.
#include <exception>
#include <memory>

#include "bindings/python/native/arrays.h"
#include "bindings/python/native/module.h"
#include "sluice/builder_errors.h"
#include "sluice/gradients.h"
#include "sluice/layers.h"
#include "sluice/ops.h"

namespace sluice::python {
namespace {

using Outputs = std::vector<Output>;

PartialShape ToPartialShape(const std::optional<std::vector<Dim>>& dims) {
  return dims ? PartialShape(Dims(dims->begin(), dims->end())) : PartialShape::Unknown();
}

// nanobind tries these in turn, so a bool is no int, and a list of ints is no list of floats.
template <typename... Ts>
void DefineConstructors(nb::class_<AttrValue>& attr) {
  (attr.def(nb::init<Ts>(), nb::arg().noconvert()), ...);
  (attr.def(nb::init<std::vector<Ts>>(), nb::arg().noconvert()), ...);
}

void BindValues(nb::module_& module) {
  // Wrappers, by which the constructors of an attr can tell what is meant.
  nb::class_<PartialShape>(module, "Shape")
      .def(
          "__init__",
          [](PartialShape* shape, const std::optional<std::vector<Dim>>& dims) {
            new (shape) PartialShape(ToPartialShape(dims));
          },
          nb::arg().none());
  nb::class_<Tensor>(module, "Tensor")
      .def("__init__", [](Tensor* tensor, nb::handle value, const std::string& dtype) {
        new (tensor) Tensor(CopyArray(value, dtype.empty() ? DType::kInvalid : ParseDType(dtype)));
      });

  nb::class_<AttrValue> attr(module, "Attr");
  DefineConstructors<int64_t, bool, std::string, PartialShape>(attr);
  attr.def(nb::init<Tensor>())
      .def(nb::init<double>())
      .def(nb::init<std::vector<float>>())
      .def("__init__",
           [](AttrValue* value, const nb::bytes& bytes) {
             new (value) AttrValue(std::string(bytes.c_str(), bytes.size()));
           })
      .def_static("of_dtype", [](const std::string& name) { return AttrValue(ParseDType(name)); })
      .def_static("of_dtypes", [](const std::vector<std::string>& names) {
        std::vector<DType> dtypes(names.size());
        std::ranges::transform(names, dtypes.begin(), ParseDType);
        return AttrValue(std::move(dtypes));
      });

  nb::class_<Output>(module, "Output")
      .def("name", [](const Output& x) { return ToText(x.name()); })
      .def("dtype", [](const Output& x) { return DTypeName(x.dtype()); })
      .def("shape", [](const Output& x) { return ToTuple(x.shape()); })
      .def("operation", [](const Output& x) { return x.operation(); });
  nb::class_<Operation>(module, "Operation")
      .def("name", [](const Operation& node) { return ToText(node.name()); })
      .def("op", [](const Operation& node) { return ToText(node.op()); })
      .def("outputs", &Operation::outputs);
  nb::class_<Operand>(module, "Operand")
      .def(nb::init<Output>())
      .def(nb::init<Tensor>())
      // nb::init uses braces, which would make a list of one number.
      .def(
          "__init__", [](Operand* operand, int64_t number) { new (operand) Operand(number); },
          nb::arg().noconvert())
      .def("__init__", [](Operand* operand, double number) { new (operand) Operand(number); })
      .def("__init__", [](Operand* operand, const std::vector<Dim>& numbers) {
        new (operand) Operand(Dims(numbers.begin(), numbers.end()));
      });
}

// A GraphBuilder::Scope cannot be moved, and Python cannot tell when it will be destroyed.
struct OpenScope {
  template <typename Open>
  static std::unique_ptr<OpenScope> By(const Open& open) {
    // NOLINTNEXTLINE(modernize-make-unique): that would have to move it.
    return std::make_unique<OpenScope>(
        std::unique_ptr<GraphBuilder::Scope>(new GraphBuilder::Scope(open())));
  }

  std::unique_ptr<GraphBuilder::Scope> scope;
};

void BindGraph(nb::module_& module) {
  nb::class_<OpenScope>(module, "Scope").def("close", [](OpenScope& open) { open.scope.reset(); });
  nb::class_<GraphBuilder>(module, "Builder")
      .def(nb::init<>())
      .def(nb::init<Graph>())
      .def("check", [](const GraphBuilder& graph) { Check(TakeError(graph)); })
      .def("build", [](const GraphBuilder& graph) { return Check(graph.Build()); })
      .def("named",
           [](const GraphBuilder& graph, const std::string& name) { return graph.Named(name); })
      .def("find_output", [](const GraphBuilder& graph,
                             const std::string& name) { return graph.FindOutput(name); })
      .def("find_operation", [](const GraphBuilder& graph,
                                const std::string& name) { return graph.FindOperation(name); })
      .def("add_op",
           [](const GraphBuilder& graph, const std::string& op, const std::vector<Operand>& inputs,
              const std::map<std::string, AttrValue>& given) {
             Attrs attrs;
             for (const auto& [name, value] : given) attrs.Set(name, value);
             return graph.AddOp(op, inputs, std::move(attrs));
           })
      .def("name_scope",
           [](const GraphBuilder& graph, const std::string& name) {
             return OpenScope::By([&] { return graph.NameScope(name); });
           })
      .def("device_scope",
           [](const GraphBuilder& graph, const std::string& device) {
             return OpenScope::By([&] { return graph.DeviceScope(device); });
           })
      .def("colocate_with",
           [](const GraphBuilder& graph, const Operation& other) {
             return OpenScope::By([&] { return graph.ColocateWith(other); });
           })
      .def("control_dependencies",
           [](const GraphBuilder& graph, const std::vector<Operation>& first) {
             return OpenScope::By([&] { return graph.ControlDependencies(first); });
           });
}

// Calls Python from a builder's callbacks, and keeps an exception until the builder has finished.
class Callbacks {
 public:
  template <typename Result, typename... Arguments>
  Result Call(const nb::callable& function, const Arguments&... arguments) {
    try {
      if (!exception_) return nb::cast<Result>(function(arguments...));
    } catch (...) {
      exception_ = std::current_exception();
    }
    return {};
  }

  Outputs Finish(const GraphBuilder& graph, Outputs results) const {
    if (!exception_) return results;
    TakeError(graph).IgnoreError();  // It only says that the callback gave no result.
    std::rethrow_exception(exception_);
  }

 private:
  std::exception_ptr exception_;
};

Outputs AddConditional(const Output& condition, const nb::callable& if_true,
                       const nb::callable& if_false) {
  Callbacks callbacks;
  const auto branch = [&](const nb::callable& function) -> std::function<Outputs()> {
    return [&] { return callbacks.Call<Outputs>(function); };
  };
  return callbacks.Finish(condition.graph(), If(condition, branch(if_true), branch(if_false)));
}

Outputs AddLoop(const GraphBuilder& graph, const Outputs& initial, const nb::callable& condition,
                const nb::callable& body) {
  Callbacks callbacks;
  return callbacks.Finish(
      graph,
      While(
          initial, [&](const Outputs& values) { return callbacks.Call<Output>(condition, values); },
          [&](const Outputs& values) { return callbacks.Call<Outputs>(body, values); }));
}

std::vector<std::optional<Output>> AddDenseGradients(const Output& y, const Outputs& xs) {
  const Gradients gradients = AddGradients(y, xs);
  std::vector<std::optional<Output>> dense(xs.size());
  for (size_t i = 0; i < gradients.size(); ++i) {
    if (gradients[i].exists()) dense[i] = ToDense(gradients[i], xs[i]);
  }
  return dense;
}

// The functions of the C++ API that add more than one node, or choose among ops.
void BindCompounds(nb::module_& module) {
  module.def("variable", Variable)
      .def("initializer", InitializeVariables)
      .def("assign", Assign)
      .def("assign_add", AssignAdd)
      .def("gather", Gather)
      .def("dropout",
           [](const Output& x, const Output& rate, int64_t seed) { return Dropout(x, rate, seed); })
      .def("dense",
           [](const GraphBuilder& graph, const Output& x, Dim units, bool use_bias, int64_t seed) {
             return Dense(graph, x, units, {.use_bias = use_bias, .seed = seed});
           })
      .def("layer_norm", [](const GraphBuilder& graph, const Output& x,
                            double epsilon) { return LayerNorm(graph, x, {.epsilon = epsilon}); })
      .def("attention",
           [](const GraphBuilder& graph, const Output& x, const Output& memory, int heads,
              bool causal, int64_t seed) {
             return MultiHeadAttention(graph, x, memory,
                                       {.heads = heads, .causal = causal, .seed = seed});
           })
      .def("mean_squared_error",
           [](const Output& y, const Output& labels) { return MeanSquaredError(y, labels); })
      .def("binary_cross_entropy",
           [](const Output& y, const Output& labels) { return BinaryCrossEntropy(y, labels); })
      .def("categorical_cross_entropy",
           [](const Output& y, const Output& labels) { return CategoricalCrossEntropy(y, labels); })
      .def("cond", AddConditional)
      .def("while_loop", AddLoop)
      .def("gradients", AddDenseGradients);
}

// Takes the settings of the optimizer in the order of its fields.
template <typename Optimizer, typename... Settings>
Operation MinimizeBy(const Output& loss, const Outputs& variables, std::optional<double> clip_norm,
                     const Operand& learning_rate, Settings... settings) {
  return Minimize(loss, Optimizer{learning_rate, settings..., {.global_norm = clip_norm}},
                  variables);
}

template <typename Optimizer, typename... Settings>
void DefineOptimizer(nb::module_& module, const char* name) {
  module.def(name, MinimizeBy<Optimizer, Settings...>, nb::arg(), nb::arg(), nb::arg().none(),
             nb::arg(), (static_cast<void>(Settings()), nb::arg())...);
}

}  // namespace

void BindBuilder(nb::module_& module) {
  BindValues(module);
  BindGraph(module);
  BindCompounds(module);
  DefineOptimizer<GradientDescent>(module, "gradient_descent");
  DefineOptimizer<Momentum, double, bool>(module, "momentum");
  DefineOptimizer<Adagrad, double>(module, "adagrad");
  DefineOptimizer<RMSProp, double, double, double>(module, "rms_prop");
  DefineOptimizer<Adam, double, double, double>(module, "adam");
}

}  // namespace sluice::python
