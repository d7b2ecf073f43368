// Placements.
#include "sluice/placement.h"

#include "bindings/python/native/module.h"

namespace sluice::python {
namespace {

PlacedGraph PlanPlacement(const Graph& graph, const RunSpec& spec, const SessionOptions& session,
                          const std::map<std::string, std::filesystem::path>& profiles,
                          const std::string& jobs) {
  PlanningOptions options = {.session = session, .jobs = jobs};
  for (const auto& [name, table] : profiles)
    options.profiles.push_back(Check(DeviceProfile::Of(name, table)));
  return WithoutGil([&] { return PlacedGraph::Of(graph, spec, options); });
}

}  // namespace

void BindPlacement(nb::module_& module) {
  using Report = PlacedGraph::Report;
  nb::enum_<Report>(module, "Report")
      .value("NODES", Report::kNodes)
      .value("SUMMARY", Report::kSummary)
      .value("HTML", Report::kHtml)
      .value("DOT", Report::kDot);

  nb::class_<PlacedGraph>(module, "Placement")
      .def_static("of_plan",
                  [](const BoundPlan& bound) {
                    return WithoutGil([&] { return PlacedGraph::Of(bound.plan); });
                  })
      .def_static("of_model", PlanPlacement)
      .def("explain",
           [](const PlacedGraph& placed, const std::string& name) {
             const auto [node, op, device, reason] = Check(placed.Explain(name));
             return nb::make_tuple(ToText(node), ToText(op), ToText(device), ToText(reason));
           })
      .def("step_seconds",
           [](const PlacedGraph& placed) { return Check(placed.PredictStepSeconds()); })
      .def("print", [](const PlacedGraph& placed, Report report) {
        return ToText(WithoutGil([&] { return placed.Print(report); }));
      });
}

}  // namespace sluice::python
