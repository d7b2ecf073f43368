#include "importers/import_faults.h"

#include <absl/container/flat_hash_map.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>

#include "core/graph/annotations.h"
#include "core/words.h"
#include "sluice/status.h"

namespace sluice::internal {

absl::StatusOr<Graph> RefuseImportFaults(absl::StatusOr<Graph> graph) {
  SLUICE_RETURN_IF_ERROR(graph);
  std::vector<std::string> faults;  // In the order of the file.
  absl::flat_hash_map<std::string, std::vector<std::string>> layers_by_fault;
  for (const Node& node : graph->nodes()) {
    for (const std::string& fault :
         node.attrs.get<std::vector<std::string>>(annotation::kImportFaults)) {
      const auto [layers, is_new] = layers_by_fault.try_emplace(fault);
      if (is_new) faults.push_back(fault);
      // A NoOp has the faults that belong to no layer.
      if (node.op != "NoOp") layers->second.push_back(Quoted(node.name));
    }
  }
  if (faults.empty()) return graph;

  for (std::string& fault : faults) {
    const std::vector<std::string>& layers = layers_by_fault[fault];
    if (layers.empty()) continue;
    fault = absl::StrCat(layers.size() == 1 ? "layer " : "layers ", ListOf(layers, "and", 3), ": ",
                         fault);
  }
  if (faults.size() > 1)
    faults.insert(faults.begin(), absl::StrCat("it has ", faults.size(), " faults:"));
  return WithContext(graph->source(), absl::InvalidArgumentError(absl::StrJoin(faults, "\n  ")));
}

}  // namespace sluice::internal
