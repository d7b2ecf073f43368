#include <algorithm>
#include <mutex>

#include <absl/container/node_hash_map.h>

#include "core/registry/op_def.h"
#include "core/words.h"
#include "sluice/op.h"

namespace sluice {

struct OpRegistry::Table {
  std::mutex mutex;
  absl::node_hash_map<std::string, internal::OpDef> ops;  // Graphs point into it.
  absl::Status status;
};

OpRegistry::OpRegistry() : table_(std::make_unique<Table>()) {}
OpRegistry::~OpRegistry() = default;

void OpRegistry::Add(OpSpec spec) { Add(std::move(spec), {}); }

void OpRegistry::Add(OpSpec spec, const internal::OpTraits& traits) {
  const std::string name = spec.name;
  absl::StatusOr<internal::OpDef> op = internal::OpDef::Parse(std::move(spec), traits);
  absl::Status status = op.status();
  const std::scoped_lock lock(table_->mutex);
  if (op.ok() && !table_->ops.try_emplace(name, *std::move(op)).second) {
    status = absl::AlreadyExistsError("its name is taken");
  }
  if (!status.ok()) {
    table_->status.Update(WithContext("op " + internal::Quoted(name) + " was not added", status));
  }
}

absl::Status OpRegistry::status() const {
  const std::scoped_lock lock(table_->mutex);
  return table_->status;
}

const internal::OpDef* OpRegistry::Find(absl::string_view name) const {
  const std::scoped_lock lock(table_->mutex);
  const auto found = table_->ops.find(name);
  return found == table_->ops.end() ? nullptr : &found->second;
}

std::vector<std::string> OpRegistry::names() const {
  const std::scoped_lock lock(table_->mutex);
  std::vector<std::string> names;
  names.reserve(table_->ops.size());
  for (const auto& [name, op] : table_->ops) names.push_back(name);
  std::ranges::sort(names);
  return names;
}

internal::OpTraits internal::TraitsOf(const OpRegistry& ops, absl::string_view op) {
  const OpDef* const def = ops.Find(op);
  return def != nullptr ? def->traits : OpTraits();
}

}  // namespace sluice
