// Ops on lookup tables. The forms without "V2" pass a reference, where the others pass a resource.
#include "ops/op_kit.h"

namespace sluice::internal {
namespace {

// The rest depends on the table, which the kernel checks.
absl::Status FindShape(ShapeContext& c) {
  return c.input(2) == PartialShape() ? c.set_output(0, c.input(1)) : absl::OkStatus();
}

absl::Status ExportShape(ShapeContext& c) { return c.set_output(0, {kUnknownDim}); }

absl::Status FromFileShape(ShapeContext& c) { return RequireScalar(c, 1); }

void AddTableOps(OpRegistry& ops, const std::string& version) {
  const std::string table =
      version.empty() ? "table_handle: Ref(string)" : "table_handle: resource";
  const std::vector<std::string> declared = {
      "container: string = ''", "shared_name: string = ''", "use_node_name_sharing: bool = false",
      "key_dtype: {int32, int64, string}", "value_dtype: type"};
  std::vector<std::string> declared_with_shape = declared;
  declared_with_shape.emplace_back("value_shape: shape = []");
  const std::vector<std::string> pairs = {table, "keys: Tin", "values: Tout"};
  const std::vector<std::string> types = {"Tin: type", "Tout: type"};
  const auto add = [&](StateRole role, OpSpec spec) {
    spec.name += version;
    spec.is_stateful = true;
    spec.cost = MovingCost;
    ops.Add(std::move(spec), {.state = role});
  };
  using enum StateRole;
  // clang-format off
  add(kDeclaresFixedTable,
      {"HashTable", "A table that is filled once.", {}, {table}, declared, ScalarShape});
  add(kDeclaresMutableTable,
      {"MutableHashTable", "A table that can change.", {}, {table}, declared, ScalarShape});
  add(kDeclaresMutableTable,
      {"MutableHashTableOfTensors", "A table of vectors that can change.", {}, {table},
       declared_with_shape, ScalarShape});
  add(kFillsTable,
      {"InitializeTable", "Fills a table.", {table, "keys: Tkey", "values: Tval"}, {},
       {"Tkey: type", "Tval: type"}});
  add(kFillsTable,
      {"InitializeTableFromTextFile",
       "Fills a table from a file's columns. Index -1 is the line's number, and -2 the line.",
       {table, "filename: string"}, {},
       {"key_index: int >= -2", "value_index: int >= -2", "vocab_size: int >= -1 = -1",
        "delimiter: string = '\t'", "offset: int = 0"}, FromFileShape});
  add(kFillsTable, {"LookupTableImport", "Replaces what a table holds.", pairs, {}, types});
  add(kNone, {"LookupTableInsert", "Sets the values of keys.", pairs, {}, types});
  add(kRemovesKeys,
      {"LookupTableRemove", "Takes keys out of a table.", {table, "keys: Tin"}, {}, {"Tin: type"}});
  add(kNone, {"LookupTableFind", "The values of keys.", {table, "keys: Tin", "default_value: Tout"},
              {"values: Tout"}, types, FindShape, NoGradient});
  add(kNone, {.name = "LookupTableSize", .summary = "How many keys a table has.", .inputs = {table},
              .outputs = {"size: int64"}, .shape = ScalarShape, .on_host = {"size"}});
  add(kNone, {"LookupTableExport", "All that a table holds.", {table},
              {"keys: Tkeys", "values: Tvalues"}, {"Tkeys: type", "Tvalues: type"}, ExportShape});
  // clang-format on
}

}  // namespace

void RegisterTableOps(OpRegistry& ops) {
  AddTableOps(ops, "");
  AddTableOps(ops, "V2");
}

}  // namespace sluice::internal
