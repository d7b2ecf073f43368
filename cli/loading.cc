#include "cli/loading.h"

#include <algorithm>

#include "sluice/file.h"
#include "sluice/npy.h"

namespace sluice::internal::cli {

absl::StatusOr<Feeds> LoadFeeds(const FeedFlags& flags) {
  Feeds feeds;
  for (const auto& [name, file] : flags.arrays) {
    feeds.names.push_back(name);
    SLUICE_ASSIGN_OR_RETURN(feeds.values.emplace_back(), LoadNpy(file));
  }
  std::map<std::string, std::vector<std::string>> strings;
  for (const auto& [name, text] : flags.strings) strings[name].push_back(text);
  for (const auto& [name, file] : flags.files) {
    SLUICE_ASSIGN_OR_RETURN(strings[name].emplace_back(), ReadFile(file));
  }
  for (const auto& [name, texts] : strings) {
    feeds.shapeless.push_back(static_cast<int>(feeds.names.size()));
    feeds.names.push_back(name);
    feeds.values.push_back(Tensor::Vector<std::string>(texts));
  }
  return feeds;
}

absl::Status ShapeStringFeeds(const TypedGraph& graph, Feeds& feeds) {
  for (const int id : feeds.shapeless) {
    Tensor& value = feeds.values[id];
    Dims dims(std::max(graph.facts({id, 0}).shape.rank(), value.size() > 1 ? 1 : 0), 1);
    if (!dims.empty()) dims.front() = value.size();
    SLUICE_ASSIGN_OR_RETURN(value, value.Reshaped(Shape(dims)));
  }
  return absl::OkStatus();
}

}  // namespace sluice::internal::cli
