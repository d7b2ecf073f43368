// Models, sessions and plans.
#include "sluice/session.h"

#include <absl/container/inlined_vector.h>

#include "bindings/python/native/arrays.h"
#include "bindings/python/native/interrupts.h"
#include "bindings/python/native/module.h"
#include "sluice/graph_io.h"
#include "sluice/saved_model.h"

namespace sluice::python {
namespace {

using Path = std::filesystem::path;
using Names = std::vector<std::string>;
using NamesByKey = std::map<std::string, std::string>;
using Signatures = std::map<std::string, std::pair<NamesByKey, NamesByKey>>;

nb::list ToTuples(absl::Span<const TensorSpec> specs) {
  nb::list list;
  for (const auto& [name, dtype, shape] : specs) {
    list.append(nb::make_tuple(ToText(name), DTypeName(dtype), ToTuple(shape)));
  }
  return list;
}

nb::list RunPlan(const BoundPlan& bound, const nb::tuple& values) {
  const absl::Span<const TensorSpec> specs = bound.plan.feeds();
  if (values.size() != specs.size()) {
    throw nb::type_error(
        absl::StrFormat("the plan takes %d values, but was given %d", specs.size(), values.size())
            .c_str());
  }
  std::vector<nb::object> converted;
  absl::InlinedVector<Tensor, 4> feeds;
  for (size_t i = 0; i < specs.size(); ++i) {
    try {
      feeds.push_back(BorrowArray(values[i], specs[i].dtype, converted));
    } catch (nb::python_error& error) {
      error.value().attr("add_note")(ToText("It was given for the feed " + specs[i].name + "."));
      throw;
    }
  }
  const auto cancel = [&] { bound.session.Cancel(); };
  const Interruptible interruptible(cancel);
  nb::list arrays;
  for (Tensor& fetch : WithoutGil([&] { return bound.plan.Run(feeds); })) {
    arrays.append(ToArray(std::move(fetch)));
  }
  return arrays;
}

void BindModel(nb::module_& module) {
  nb::class_<Graph>(module, "Model")
      .def_static("load",
                  [](const Path& path, const Names& tags) {
                    return WithoutGil([&] { return LoadGraph(path, {.tags = tags}); });
                  })
      .def_static("parse",
                  [](const nb::bytes& content) {
                    const absl::string_view bytes(content.c_str(), content.size());
                    return WithoutGil([&] { return ParseGraph(bytes); });
                  })
      .def("save", [](const Graph& graph,
                      const Path& path) { WithoutGil([&] { return SaveGraph(graph, path); }); })
      .def("signatures", [](const Graph& graph) {
        Signatures signatures;
        for (const auto& [name, signature] : graph.signatures()) {
          signatures[name] = {signature.inputs, signature.outputs};
        }
        return signatures;
      });
}

void BindOptions(nb::module_& module) {
  nb::class_<SessionOptions>(module, "Options")
      .def("__init__",
           [](SessionOptions* options) { new (options) SessionOptions{.on_warning = KeepWarning}; })
      .def_rw("threads", &SessionOptions::threads)
      .def_rw("cpu_devices", &SessionOptions::cpu_devices)
      .def_rw("gpu_devices", &SessionOptions::gpu_devices)
      .def_rw("soft_placement", &SessionOptions::soft_placement)
      .def_rw("clear_devices", &SessionOptions::clear_devices)
      .def_rw("log_placement", &SessionOptions::log_placement)
      .def_rw("optimize", &SessionOptions::optimize)
      .def_rw("readable_paths", &SessionOptions::readable_paths)
      .def_rw("memory_limit", &SessionOptions::memory_limit)
      .def_rw("logdir", &SessionOptions::logdir)
      .def_rw("threads_share_queues", &SessionOptions::threads_share_queues)
      .def_prop_rw("timeout", nullptr,
                   [](SessionOptions& options, double seconds) {
                     options.timeout = std::chrono::duration<double>(seconds);
                   })
      .def_prop_rw("strategy", nullptr, [](SessionOptions& options, const std::string& name) {
        options.placer.strategy = name == "balanced" ? Strategy::kBalanced : Strategy::kSimple;
      });

  nb::class_<RunSpec>(module, "RunSpec")
      .def("__init__", [](RunSpec* spec, const Names& feeds, const Names& fetches,
                          const Names& targets, const std::string& signature) {
        new (spec) RunSpec{{feeds.begin(), feeds.end()},
                           {fetches.begin(), fetches.end()},
                           {targets.begin(), targets.end()},
                           signature};
      });
}

template <typename Source>
Session StartSession(const Source& graph, const SessionOptions& options) {
  return WithoutGil([&] { return Session::Create(graph, options); });
}

void ExportModel(const Session& session, const Graph& model, const Path& folder,
                 const Signatures& signatures) {
  SavedModelOptions options;
  for (const auto& [name, ends] : signatures) options.signatures[name] = {ends.first, ends.second};
  WithoutGil([&] { return WriteSavedModel(model, session, folder, options); });
}

}  // namespace

void BindSession(nb::module_& module) {
  BindModel(module);
  BindOptions(module);
  nb::class_<BoundPlan>(module, "Plan")
      .def("run", RunPlan)
      .def("feeds", [](const BoundPlan& bound) { return ToTuples(bound.plan.feeds()); });

  nb::class_<Session>(module, "Session")
      .def_static("create", StartSession<Graph>)
      .def_static("create", StartSession<GraphBuilder>)
      .def("compile",
           [](const Session& session, const RunSpec& spec) {
             return BoundPlan{session, WithoutGil([&] { return session.Compile(spec); })};
           })
      .def("cancel", &Session::Cancel)
      .def("variables",
           [](const Session& session) { return ToTuples(Check(session.ListVariables())); })
      .def("value",
           [](const Session& session, const std::string& name) {
             return ToReadOnlyArray(WithoutGil([&] { return session.ValueOf(name); }));
           })
      .def("save", [](const Session& session,
                      const Path& prefix) { WithoutGil([&] { return session.Save(prefix); }); })
      .def("restore",
           [](const Session& session, const Path& checkpoint, bool allow_missing) {
             WithoutGil(
                 [&] { return session.Restore(checkpoint, {.allow_missing = allow_missing}); });
           })
      .def("export", ExportModel);
}

}  // namespace sluice::python
