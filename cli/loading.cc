#include "cli/loading.h"

#include <algorithm>

#include "sluice/file.h"
#include "sluice/npy.h"

namespace sluice::cli {

absl::StatusOr<SessionOptions> LoadSessionOptions(const PlacementFlags& flags) {
  SessionOptions options = flags.session;
  if (!flags.costs.empty()) {
    SLUICE_ASSIGN_OR_RETURN(options.placer.costs, MeasuredCosts::Load(flags.costs));
  }
  return options;
}

absl::StatusOr<Feeds> LoadFeeds(const FeedFlags& flags) {
  Feeds feeds;
  for (const auto& [name, file] : flags.arrays) {
    feeds.names.emplace_back(name);
    SLUICE_ASSIGN_OR_RETURN(feeds.values.emplace_back(), LoadNpy(file));
  }
  std::map<std::string, std::vector<std::string>> strings;
  for (const auto& [name, text] : flags.strings) strings[name].push_back(text);
  for (const auto& [name, file] : flags.files) {
    SLUICE_ASSIGN_OR_RETURN(strings[name].emplace_back(), ReadFile(file));
  }
  for (const auto& [name, texts] : strings) {
    feeds.shapeless.push_back(static_cast<int>(feeds.names.size()));
    feeds.names.emplace_back(name);
    feeds.values.push_back(Tensor::Vector<std::string>(texts));
  }
  return feeds;
}

absl::Status ShapeStringFeeds(const Plan& plan, Feeds& feeds) {
  for (const int id : feeds.shapeless) {
    Tensor& value = feeds.values[id];
    Dims dims(std::max(plan.feeds()[id].shape.rank(), value.size() > 1 ? 1 : 0), 1);
    if (!dims.empty()) dims.front() = value.size();
    SLUICE_ASSIGN_OR_RETURN(value, value.Reshaped(Shape(dims)));
  }
  return absl::OkStatus();
}

}  // namespace sluice::cli
