// Kernels on lookup tables.
#include "core/state/variable_store.h"
#include "kernels/state/handle_kernel.h"
#include "kernels/text/registration.h"
#include "kernels/text/tables/bucket_table.h"
#include "kernels/text/tables/compact_table.h"
#include "kernels/text/tables/table_file.h"

namespace sluice::internal {
namespace {

using TablePtr = std::shared_ptr<LookupTable>;

absl::StatusOr<LookupTable::Declaration> DeclarationOf(const Attrs& attrs, bool is_mutable) {
  const std::optional<Shape> shape =
      (is_mutable ? attrs.get<PartialShape>("value_shape") : PartialShape()).known();
  if (!shape || !shape->is_valid()) return InvalidArgument("value_shape must be known");
  return LookupTable::Declaration{attrs.get<DType>("key_dtype"), attrs.get<DType>("value_dtype"),
                                  shape->dims(), is_mutable};
}

// The inputs, if there are any, are the keys that mark the buckets of a dense table.
absl::StatusOr<TablePtr> NewTable(const KernelContext& c, bool is_mutable) {
  SLUICE_ASSIGN_OR_RETURN(const auto declaration, DeclarationOf(AttrsOf(c), is_mutable));
  if (c.num_inputs() == 0) return std::make_shared<CompactTable>(declaration);
  return BucketTable::Create(declaration,
                             {.empty_key = c.input(0),
                              .deleted_key = c.num_inputs() > 1 ? c.input(1) : Tensor(),
                              .buckets = AttrOf<int64_t>(c, "initial_num_buckets"),
                              .most_load = AttrOf<float>(c, "max_load_factor")});
}

// Each call makes another, which lives as long as its handle does.
template <bool kIsMutable>
absl::Status MakeAnonymousTable(KernelContext& c) {
  SLUICE_ASSIGN_OR_RETURN(TablePtr table, NewTable(c, kIsMutable));
  return SetOutput(c, 0, MakeHandle(std::move(table)));
}

KernelFactory DeclaringTable(bool is_mutable) {
  return [is_mutable](const KernelSetup& setup) -> absl::StatusOr<std::unique_ptr<Kernel>> {
    SLUICE_ASSIGN_OR_RETURN(const auto declaration, DeclarationOf(setup.attrs, is_mutable));
    auto table =
        setup.variables.FindOrCreate<CompactTable>(setup.node_name, setup.attrs, declaration);
    if (table->declaration() != declaration) {
      return InvalidArgument("another node shares its name, but declares another table");
    }
    return MakeHandleKernel(std::move(table));
  };
}

// The table needs the node's inputs, so the first of the nodes that share it to run makes it.
class DenseTableKernel final : public Kernel {
 public:
  explicit DenseTableKernel(const KernelSetup& setup)
      : slot_(setup.variables.FindOrCreate<Slot>(setup.node_name, setup.attrs)) {}

  absl::Status Compute(KernelContext& c) const override {
    const std::scoped_lock lock(slot_->mutex);
    if (slot_->table == nullptr) {
      SLUICE_ASSIGN_OR_RETURN(slot_->table, NewTable(c, /*is_mutable=*/true));
    }
    if (slot_->table->shape() != c.input(0).shape()) {
      return InvalidArgument("the table was made for keys of shape %s", slot_->table->shape());
    }
    return SetOutput(c, 0, MakeHandle(slot_->table));
  }

 private:
  struct Slot final : Resource {
    std::mutex mutex;
    TablePtr table;
  };

  std::shared_ptr<Slot> slot_;
};

absl::StatusOr<LookupTable*> TableOf(const KernelContext& c) {
  if (auto* table = dynamic_cast<LookupTable*>(ResourceOf(c.input(0)))) return table;
  return InvalidArgument("its input is not the handle of a table");
}

absl::Status ImportPairs(KernelContext& c) {
  SLUICE_ASSIGN_OR_RETURN(LookupTable* const table, TableOf(c));
  return table->Import(c.input(1), c.input(2));
}

absl::Status InsertPairs(KernelContext& c) {
  SLUICE_ASSIGN_OR_RETURN(LookupTable* const table, TableOf(c));
  return table->Insert(c.input(1), c.input(2));
}

absl::Status RemoveKeys(KernelContext& c) {
  SLUICE_ASSIGN_OR_RETURN(LookupTable* const table, TableOf(c));
  return table->Remove(c.input(1));
}

absl::Status FindKeys(KernelContext& c) {
  SLUICE_ASSIGN_OR_RETURN(const LookupTable* const table, TableOf(c));
  return SetOutput(c, 0, table->Find(c.input(1), c.input(2)));
}

absl::Status CountKeys(KernelContext& c) {
  SLUICE_ASSIGN_OR_RETURN(const LookupTable* const table, TableOf(c));
  return SetOutput(c, 0, Tensor::Scalar(table->size()));
}

absl::Status ExportPairs(KernelContext& c) {
  SLUICE_ASSIGN_OR_RETURN(const LookupTable* const table, TableOf(c));
  SLUICE_ASSIGN_OR_RETURN(auto pairs, table->Export());
  c.SetOutput(0, std::move(pairs.first));
  return SetOutput(c, 1, std::move(pairs.second));
}

absl::Status ImportFile(KernelContext& c, const ReadableFiles& readable) {
  SLUICE_ASSIGN_OR_RETURN(LookupTable* const table, TableOf(c));
  const auto path = c.input(1).scalar<std::string>();
  SLUICE_ASSIGN_OR_RETURN(const auto pairs,
                          ReadTableFile(path, readable, AttrsOf(c), table->declaration()));
  return WithContext(path, table->Import(pairs.first, pairs.second));
}

}  // namespace

void RegisterTableKernels(KernelRegistry& kernels) {
  for (const std::string version : {"", "V2"}) {
    kernels.Add("HashTable" + version, {}, DeclaringTable(/*is_mutable=*/false));
    kernels.Add("MutableHashTable" + version, {}, DeclaringTable(/*is_mutable=*/true));
    kernels.Add("MutableHashTableOfTensors" + version, {}, DeclaringTable(/*is_mutable=*/true));
    kernels.Add("MutableDenseHashTable" + version, {},
                [](const KernelSetup& setup) { return std::make_unique<DenseTableKernel>(setup); });
    kernels.Add("InitializeTable" + version, ImportPairs);
    kernels.Add("InitializeTableFromTextFile" + version, {}, ReadingFiles(ImportFile));
    kernels.Add("LookupTableImport" + version, ImportPairs);
    kernels.Add("LookupTableInsert" + version, InsertPairs);
    kernels.Add("LookupTableRemove" + version, RemoveKeys);
    kernels.Add("LookupTableFind" + version, FindKeys);
    kernels.Add("LookupTableSize" + version, CountKeys);
    kernels.Add("LookupTableExport" + version, ExportPairs);
  }
  kernels.Add("AnonymousHashTable", MakeAnonymousTable<false>);
  for (const std::string kind : {"HashTable", "HashTableOfTensors", "DenseHashTable"}) {
    kernels.Add("AnonymousMutable" + kind, MakeAnonymousTable<true>);
  }
}

}  // namespace sluice::internal
