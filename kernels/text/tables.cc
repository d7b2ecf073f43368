// Kernels on lookup tables.
#include "core/state/variable_store.h"
#include "kernels/state/handle_kernel.h"
#include "kernels/text/table_file.h"
#include "sluice/file.h"

namespace sluice::internal {
namespace {

KernelFactory DeclaringTable(bool is_mutable) {
  return [is_mutable](const KernelSetup& setup) -> absl::StatusOr<std::unique_ptr<Kernel>> {
    const std::optional<Shape> shape =
        (is_mutable ? setup.attrs.get<PartialShape>("value_shape") : PartialShape()).known();
    if (!shape) return InvalidArgument("value_shape must be known");
    const LookupTable::Declaration declaration = {setup.attrs.get<DType>("key_dtype"),
                                                  setup.attrs.get<DType>("value_dtype"),
                                                  shape->dims(), is_mutable};
    auto table =
        setup.variables.FindOrCreate<LookupTable>(setup.node_name, setup.attrs, declaration);
    if (table->declaration() != declaration) {
      return InvalidArgument("another node shares its name, but declares another table");
    }
    return MakeHandleKernel(std::move(table));
  };
}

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

class TableFromFileKernel final : public Kernel {
 public:
  explicit TableFromFileKernel(const KernelSetup& setup)
      : attrs_(setup.attrs), files_(setup.variables.files()) {}

  absl::Status Compute(KernelContext& c) const override {
    SLUICE_ASSIGN_OR_RETURN(LookupTable* const table, TableOf(c));
    const auto path = c.input(1).scalar<std::string>();
    SLUICE_RETURN_IF_ERROR(files_.Check(path));
    SLUICE_ASSIGN_OR_RETURN(std::string content, ReadFile(path));
    SLUICE_ASSIGN_OR_RETURN(
        const auto pairs,
        WithContext(path, ParseTableFile(std::move(content), attrs_, table->declaration())));
    return WithContext(path, table->Import(pairs.first, pairs.second));
  }

 private:
  Attrs attrs_;
  ReadableFiles files_;
};

}  // namespace

void RegisterTableKernels(KernelRegistry& kernels) {
  for (const std::string version : {"", "V2"}) {
    kernels.Add("HashTable" + version, {}, DeclaringTable(/*is_mutable=*/false));
    kernels.Add("MutableHashTable" + version, {}, DeclaringTable(/*is_mutable=*/true));
    kernels.Add("MutableHashTableOfTensors" + version, {}, DeclaringTable(/*is_mutable=*/true));
    kernels.Add("InitializeTable" + version, ImportPairs);
    kernels.Add("InitializeTableFromTextFile" + version, {}, [](const KernelSetup& setup) {
      return std::make_unique<TableFromFileKernel>(setup);
    });
    kernels.Add("LookupTableImport" + version, ImportPairs);
    kernels.Add("LookupTableInsert" + version, InsertPairs);
    kernels.Add("LookupTableRemove" + version, RemoveKeys);
    kernels.Add("LookupTableFind" + version, FindKeys);
    kernels.Add("LookupTableSize" + version, CountKeys);
    kernels.Add("LookupTableExport" + version, ExportPairs);
  }
}

}  // namespace sluice::internal
