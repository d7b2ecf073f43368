// Ops that read tensors out of the records that strings hold.
#include "core/words.h"
#include "ops/op_kit.h"
#include "ops/text/registration.h"

namespace sluice::internal {
namespace {

absl::Status DecodeCsvShape(ShapeContext& c) {
  if (const auto delimiter = c.attr<std::string>("field_delim"); delimiter.size() != 1) {
    return InvalidArgument("field_delim is %s, but must be one byte", Quoted(delimiter));
  }
  const auto selected = c.attr<std::vector<int64_t>>("select_cols");
  if (!selected.empty() &&
      (std::ssize(selected) != c.num_outputs() || selected.front() < 0 ||
       std::ranges::adjacent_find(selected, std::greater_equal()) != selected.end())) {
    return InvalidArgument(
        "select_cols must have a column for each default, in rising order from 0");
  }
  for (int i = 1; i < c.num_inputs(); ++i) {
    SLUICE_ASSIGN_OR_RETURN(const PartialShape fallback, c.input(i, Rank::AtMost(1)));
    if (fallback.dim(0) > 1) return InvalidArgument("%s has more than one value", c.input_name(i));
  }
  return SetAllOutputs(c, c.input(0));
}

}  // namespace

void RegisterRecordOps(OpRegistry& ops) {
  // clang-format off
  for (OpSpec spec : std::initializer_list<OpSpec>{
      {"DecodeCSV", "The columns of records of CSV, with defaults for the empty fields.",
       {"records: string", "record_defaults: OUT_TYPE"}, {"output: OUT_TYPE"},
       {"OUT_TYPE: list({float, double, index, string}) >= 1", "field_delim: string = ','",
        "use_quote_delim: bool = true", "na_value: string = ''", "select_cols: list(int) = []"},
       DecodeCsvShape},
      {"DecodeJSONExample", "Each tf.train.Example in JSON as a serialised one.",
       {"json_examples: string"}, {"binary_examples: string"}, {}, UnchangedShape},
      {"DecodeCompressed", "Each string, decompressed.", {"bytes: string"}, {"output: string"},
       {"compression_type: {'', ZLIB, GZIP} = ''"}, UnchangedShape},
      {"SerializeTensor", "A tensor as a serialised TensorProto.", {"tensor: T"},
       {"serialized: string"}, {"T: type"}, ScalarShape, NoGradient},
      {"ParseTensor", "The inverse of SerializeTensor.", {"serialized: string"},
       {"output: out_type"}, {"out_type: type"}, [](ShapeContext& c) { return RequireScalar(c, 0); },
       NoGradient},
  }) {
    spec.cost = MovingCost;
    ops.Add(std::move(spec));
  }
  // clang-format on
}

}  // namespace sluice::internal
