#include "kernels/data/dataset.h"

#include <farmhash.h>

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>
#include <absl/strings/str_cat.h>

#include "kernels/data/stages/stages.h"
#include "kernels/kernel_kit.h"

namespace sluice::internal {

absl::StatusOr<Tuple> BoundFunction::operator()(const Tuple& arguments, const Tuple& more) const {
  if (more.empty() && captured.empty()) return callable->Run(arguments);
  Tuple all;
  all.reserve(arguments.size() + more.size() + captured.size());
  for (const Tuple* part : {&arguments, &more, &captured}) {
    all.insert(all.end(), part->begin(), part->end());
  }
  return callable->Run(all);
}

absl::StatusOr<DatasetPtr> Dataset::In(const Tensor& variant) {
  if (dynamic_cast<const Dataset*>(ResourceOf(variant, DType::kVariant)) == nullptr) {
    return InvalidArgument("a %s%s tensor stands where a dataset must", variant.dtype(),
                           variant.shape());
  }
  return std::static_pointer_cast<const Dataset>(*Elements<ResourcePtr>(variant));
}

absl::Span<const Tensor> Dataset::List(absl::string_view name) const {
  const std::vector<std::string>& names = node->argument_names;
  const auto first = std::ranges::find(names, name);
  const auto end =
      std::find_if(first, names.end(), [&](const auto& other) { return other != name; });
  return absl::MakeConstSpan(arguments).subspan(first - names.begin(), end - first);
}

Tensor Dataset::Argument(absl::string_view name) const {
  const absl::Span<const Tensor> list = List(name);
  return list.empty() ? Tensor() : list.front();
}

int64_t Dataset::Integer(absl::string_view name, int64_t otherwise) const {
  const absl::Span<const Tensor> list = List(name);
  return list.empty() ? otherwise : ToInteger(list.front());
}

absl::Status Dataset::RequireAtLeast(absl::string_view name, int64_t least) const {
  const int64_t value = Integer(name, least);
  if (value >= least) return absl::OkStatus();
  return InvalidArgument("%s is %d, but must be at least %d", name, value, least);
}

absl::Status Dataset::Blamed(const absl::Status& error) const {
  return node != nullptr ? WithContext(DescribeNode(node->name, node->op), error) : error;
}

std::shared_ptr<Dataset> ListDatasetOf(Tuple tensors, int64_t width) {
  const auto list = std::make_shared<Dataset>();
  list->stage = &kListStage;
  list->arguments = std::move(tensors);
  list->list_width = width;
  return list;
}

std::vector<const Dataset*> DatasetsWithin(const Dataset& dataset) {
  std::vector<const Dataset*> all = {&dataset};
  absl::flat_hash_set<const Dataset*> seen;
  for (size_t next = 0; next < all.size(); ++next) {  // NOLINT(modernize-loop-convert): it grows.
    for (const DatasetPtr& input : all[next]->inputs) {
      if (seen.insert(input.get()).second) all.push_back(input.get());
    }
  }
  std::ranges::stable_sort(all, {}, &Dataset::depth);
  return all;
}

int64_t CountElements(const Dataset& dataset) {
  absl::flat_hash_map<const Dataset*, int64_t> counts;
  for (const Dataset* each : DatasetsWithin(dataset)) {
    std::vector<int64_t> inputs;
    inputs.reserve(each->inputs.size());
    for (const DatasetPtr& input : each->inputs) inputs.push_back(counts[input.get()]);
    counts[each] =
        each->stage->count != nullptr ? each->stage->count(*each, inputs) : kUnknownCount;
  }
  return counts[&dataset];
}

uint64_t FingerprintOf(const Dataset& dataset) {
  uint64_t fingerprint = 0;
  const auto add = [&](absl::string_view bytes) {
    fingerprint = util::Fingerprint(
        util::Uint128(fingerprint, util::Fingerprint64(bytes.data(), bytes.size())));
  };
  for (const Dataset* each : DatasetsWithin(dataset)) {
    add(each->node != nullptr ? each->node->op : "");
    for (const Tensor& argument : each->arguments) {
      if (IsPlain(argument.dtype())) {
        add({static_cast<const char*>(argument.data()), argument.byte_size()});
      }
      for (const std::string& text : argument.values<std::string>()) add(text);
    }
  }
  return fingerprint;
}

void RewindFunctions(const Dataset& dataset) {
  for (const Dataset* each : DatasetsWithin(dataset)) {
    for (const BoundFunction& function : each->functions) function.callable->Rewind();
  }
}

DatasetPtr ShardFor(Replica replica, const DatasetPtr& dataset) {
  const auto is_sharded = [](const Dataset* each) { return each->stage == &kShardStage; };
  if (replica.count == 1 || std::ranges::any_of(DatasetsWithin(*dataset), is_sharded)) {
    return dataset;
  }
  std::vector<DatasetPtr> chain = {dataset};
  while (chain.back()->stage->passes_shards) chain.push_back(chain.back()->input());

  auto shard = std::make_shared<Dataset>();
  shard->stage = &kEvenShardStage;
  shard->node = std::make_shared<DatasetNode>(
      DatasetNode{"shard", "ShardDataset", {}, {"num_shards", "index"}, ReadableFiles(), nullptr});
  shard->arguments = {Tensor::Scalar<int64_t>(replica.count),
                      Tensor::Scalar<int64_t>(replica.index)};
  DatasetPtr below = chain.back();
  while (true) {
    shard->depth = below->depth + 1;
    shard->inputs = {std::move(below)};
    chain.pop_back();
    if (chain.empty()) return shard;
    below = std::exchange(shard, std::make_shared<Dataset>(*chain.back()));
  }
}

}  // namespace sluice::internal
