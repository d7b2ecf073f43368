#include <algorithm>
#include <list>
#include <mutex>

#include <absl/container/flat_hash_map.h>

#include "core/registry/built_in_kernels.h"
#include "sluice/kernel.h"

namespace sluice {
namespace {

class FunctionKernel final : public Kernel {
 public:
  explicit FunctionKernel(absl::Status (*compute)(KernelContext&)) : compute_(compute) {}

  absl::Status Compute(KernelContext& c) const override { return compute_(c); }

 private:
  absl::Status (*compute_)(KernelContext&);
};

struct BuiltInFactory {
  absl::StatusOr<std::unique_ptr<Kernel>> operator()(const KernelSetup& setup) const {
    return make(setup);
  }

  KernelFactory make;
};

}  // namespace

struct KernelRegistry::Table {
  struct Entry {
    std::vector<Constraint> constraints;
    KernelFactory factory;
  };

  std::mutex mutex;
  // Newest first. In a list, the factories that Find has returned stay where they are.
  absl::flat_hash_map<std::string, std::list<Entry>> entries_by_op;
};

KernelRegistry::KernelRegistry() : table_(std::make_unique<Table>()) {}
KernelRegistry::~KernelRegistry() = default;

void KernelRegistry::Add(absl::string_view op, std::vector<Constraint> constraints,
                         KernelFactory factory) {
  const std::scoped_lock lock(table_->mutex);
  table_->entries_by_op[op].push_front({std::move(constraints), std::move(factory)});
}

void KernelRegistry::Add(absl::string_view op, absl::Status (*compute)(KernelContext&)) {
  Add(op, {}, [compute](const KernelSetup&) { return std::make_unique<FunctionKernel>(compute); });
}

const KernelFactory* KernelRegistry::Find(absl::string_view op, const Attrs& attrs) const {
  const std::scoped_lock lock(table_->mutex);
  const auto found = table_->entries_by_op.find(op);
  if (found == table_->entries_by_op.end()) return nullptr;
  const auto holds = [&](const Constraint& c) { return attrs.get<DType>(c.attr) == c.dtype; };
  for (const Table::Entry& entry : found->second) {
    if (std::ranges::all_of(entry.constraints, holds)) return &entry.factory;
  }
  return nullptr;
}

void internal::KernelRegistryAccess::MarkAsBuiltIn(KernelRegistry& registry) {
  const std::scoped_lock lock(registry.table_->mutex);
  for (auto& [op, entries] : registry.table_->entries_by_op) {
    for (auto& entry : entries) entry.factory = BuiltInFactory{std::move(entry.factory)};
  }
}

std::vector<std::vector<KernelRegistry::Constraint>> internal::KernelRegistryAccess::ConstraintsOf(
    const KernelRegistry& registry, absl::string_view op) {
  const std::scoped_lock lock(registry.table_->mutex);
  std::vector<std::vector<KernelRegistry::Constraint>> all;
  const auto found = registry.table_->entries_by_op.find(op);
  if (found == registry.table_->entries_by_op.end()) return all;
  for (const auto& entry : found->second) all.push_back(entry.constraints);
  return all;
}

bool internal::KernelRegistryAccess::IsBuiltIn(const KernelFactory& factory) {
  return factory.target<BuiltInFactory>() != nullptr;
}

}  // namespace sluice
