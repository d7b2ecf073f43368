#include "cli/loading.h"

#include <algorithm>
#include <utility>

#include <absl/strings/match.h>

#include "sluice/file.h"
#include "sluice/lists.h"
#include "sluice/npy.h"

namespace sluice::cli {
namespace {

// A key that has a flag of its own is another input, whatever its name.
std::vector<std::string> KeysFedBy(const std::string& name, const FeedFlags& flags,
                                   const Signature& signature) {
  std::vector<std::string> keys = PartsOfInput(signature, name);
  for (const std::vector<Binding>* given : {&flags.arrays, &flags.strings, &flags.files}) {
    keys.erase(std::ranges::find_first_of(keys.begin() + 1, keys.end(), given->begin(),
                                          given->end(), {}, {}, &Binding::name),
               keys.end());
  }
  return keys;
}

}  // namespace

absl::StatusOr<SessionOptions> LoadSessionOptions(const PlacementFlags& flags) {
  SessionOptions options = flags.session;
  if (!flags.costs.empty()) {
    SLUICE_ASSIGN_OR_RETURN(options.placer.costs, MeasuredCosts::Load(flags.costs));
  }
  return options;
}

absl::StatusOr<Feeds> LoadFeeds(const FeedFlags& flags, const Signature& signature) {
  Feeds feeds;
  for (const auto& [name, file] : flags.arrays) {
    if (absl::EndsWithIgnoreCase(file, ".json")) {
      const std::vector<std::string> keys = KeysFedBy(name, flags, signature);
      feeds.unread.push_back({file, feeds.names.size(), keys.size()});
      feeds.names.insert(feeds.names.end(), keys.begin(), keys.end());
      feeds.values.resize(feeds.names.size());
      continue;
    }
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

absl::Status CompleteFeeds(const Plan& plan, Feeds& feeds) {
  for (const auto& [file, first, count] : std::exchange(feeds.unread, {})) {
    SLUICE_ASSIGN_OR_RETURN(std::vector<Tensor> parts,
                            LoadLists(file, plan.feeds().subspan(first, count)));
    std::ranges::move(parts, feeds.values.begin() + first);
  }
  for (const int id : feeds.shapeless) {
    Tensor& value = feeds.values[id];
    Dims dims(std::max(plan.feeds()[id].shape.rank(), value.size() > 1 ? 1 : 0), 1);
    if (!dims.empty()) dims.front() = value.size();
    SLUICE_ASSIGN_OR_RETURN(value, value.Reshaped(Shape(dims)));
  }
  return absl::OkStatus();
}

}  // namespace sluice::cli
