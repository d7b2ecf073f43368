// Ops on lookup tables. The forms without "V2" pass a reference, where the others pass a resource.
#include "ops/op_kit.h"
#include "ops/text/registration.h"

namespace sluice::internal {
namespace {

// A table's handle has the shape of one of its keys. The rest depends on the table, which the
// kernels check.
absl::Status FindShape(ShapeContext& c) {
  const bool are_scalars = c.input(0) == PartialShape() && c.input(2) == PartialShape();
  return are_scalars ? c.set_output(0, c.input(1)) : absl::OkStatus();
}

absl::Status DenseTableShape(ShapeContext& c) {
  SLUICE_RETURN_IF_ERROR(c.input(0, Rank::AtMost(1)));
  const auto value = c.attr<PartialShape>("value_shape");
  if (value.rank() > 1)
    return InvalidArgument("value_shape is %s, but the most is a vector", value);
  return SameShape(c);
}

absl::Status FromFileShape(ShapeContext& c) { return RequireScalar(c, 1); }

// The forms that declare tables. An anonymous one makes a new table each time that it runs.
void AddDeclaringOps(OpRegistry& ops, StateRole role, OpSpec spec) {
  spec.outputs = {"table_handle: resource"};
  spec.attrs.insert(spec.attrs.begin(), {"key_dtype: {int32, int64, string}", "value_dtype: type"});
  spec.is_stateful = true;
  spec.cost = MovingCost;
  OpSpec anonymous = spec;
  anonymous.name = "Anonymous" + spec.name;
  anonymous.summary = absl::StrFormat("A new %s, which lasts as long as its handle.", spec.name);
  ops.Add(std::move(anonymous));

  spec.attrs.insert(spec.attrs.end(), {"container: string = ''", "shared_name: string = ''",
                                       "use_node_name_sharing: bool = false"});
  OpSpec older = spec;
  older.outputs = {"table_handle: Ref(string)"};
  if (older.inputs.size() > 1) older.inputs.pop_back();  // It has no deleted_key.
  ops.Add(std::move(older), {.state = role});
  spec.name += "V2";
  ops.Add(std::move(spec), {.state = role});
}

void AddTableOps(OpRegistry& ops, const std::string& version) {
  const std::string table =
      version.empty() ? "table_handle: Ref(string)" : "table_handle: resource";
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
              {"keys: Tkeys", "values: Tvalues"}, {"Tkeys: type", "Tvalues: type"}});
  // clang-format on
}

}  // namespace

void RegisterTableOps(OpRegistry& ops) {
  using enum StateRole;
  const std::string value_shape = "value_shape: shape = []";
  // clang-format off
  AddDeclaringOps(ops, kDeclaresFixedTable,
                  {"HashTable", "A table that is filled once.", {}, {}, {}, ScalarShape});
  AddDeclaringOps(ops, kDeclaresMutableTable,
                  {"MutableHashTable", "A table that can change.", {}, {}, {}, ScalarShape});
  AddDeclaringOps(ops, kDeclaresMutableTable,
                  {"MutableHashTableOfTensors", "A table of vectors that can change.", {}, {},
                   {value_shape}, ScalarShape});
  AddDeclaringOps(ops, kDeclaresMutableTable,
                  {"MutableDenseHashTable", "A table that can change, and exports all its buckets.",
                   {"empty_key: key_dtype", "deleted_key: key_dtype"}, {},
                   {value_shape, "initial_num_buckets: int = 131072", "max_load_factor: float = 0.8"},
                   DenseTableShape});
  // clang-format on
  AddTableOps(ops, "");
  AddTableOps(ops, "V2");
}

}  // namespace sluice::internal
