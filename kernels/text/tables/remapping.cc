// Kernels that carry trained weights over from one vocabulary to another.
#include "kernels/indices.h"
#include "kernels/rows.h"
#include "kernels/text/registration.h"
#include "kernels/text/tables/compact_table.h"
#include "kernels/text/tables/table_file.h"
#include "storage/checkpoint/checkpoint.h"

namespace sluice::internal {
namespace {

absl::Status RemapVocabulary(KernelContext& c, const ReadableFiles& readable) {
  const LookupTable::Declaration lines = {DType::kString, DType::kInt64, {}, /*is_mutable=*/false};
  const auto read = [&](int input, int64_t count) {
    return ReadTableFile(c.input(input).scalar<std::string>(), readable,
                         {{"key_index", -2}, {"value_index", -1}, {"vocab_size", count}}, lines);
  };
  const auto first = AttrOf<int64_t>(c, "new_vocab_offset");
  const int64_t end = AddDims(first, AttrOf<int64_t>(c, "num_new_vocab"));
  SLUICE_ASSIGN_OR_RETURN(const auto new_lines, read(0, end));
  SLUICE_ASSIGN_OR_RETURN(const auto old_lines, read(1, AttrOf<int64_t>(c, "old_vocab_size")));
  CompactTable old_ids(lines);
  SLUICE_RETURN_IF_ERROR(WithContext(c.input(1).scalar<std::string>(),
                                     old_ids.Import(old_lines.first, old_lines.second)));
  SLUICE_ASSIGN_OR_RETURN(const Tensor words, TakeRows(new_lines.first, PlacesBetween(first, end)));
  SLUICE_ASSIGN_OR_RETURN(const Tensor ids, old_ids.Find(words, Tensor::Scalar<int64_t>(-1)));
  c.SetOutput(0, ids);
  const int64_t present = ids.size() - std::ranges::count(ids.values<int64_t>(), -1);
  return SetOutput(c, 1, IntegerTensor(DType::kInt32, {}, {present}));
}

// An element whose row or column is -1 takes the next of the initial values.
absl::Status RemapMatrix(KernelContext& c, const ReadableFiles& readable) {
  SLUICE_ASSIGN_OR_RETURN(const Checkpoint checkpoint,
                          Checkpoint::OpenWithin(c.input(0).scalar<std::string>(), readable));
  SLUICE_ASSIGN_OR_RETURN(const Tensor old, checkpoint.Read(c.input(1).scalar<std::string>()));
  SLUICE_ASSIGN_OR_RETURN(Tensor* const matrix, c.AllocateOutput(0));
  const bool keeps_columns = c.input(3).size() == 0;
  if (old.dtype() != DType::kFloat || old.rank() != 2 ||
      (keeps_columns && old.dim(1) != matrix->dim(1))) {
    return InvalidArgument("the checkpoint has %s%s, which cannot be remapped to float32%s",
                           old.dtype(), old.shape(), matrix->shape());
  }
  SLUICE_ASSIGN_OR_RETURN(const Indices rows, Indices::FromInput(c, 2, old.dim(0), -1));
  SLUICE_ASSIGN_OR_RETURN(const Indices columns, Indices::FromInput(c, 3, old.dim(1), -1));
  const absl::Span<const float> initial = c.input(4).values<float>();
  size_t used = 0;
  auto* next = MutableElements<float>(*matrix);
  for (const int64_t row : rows) {
    for (int64_t i = 0; i < matrix->dim(1); ++i, ++next) {
      const int64_t column = keeps_columns ? i : columns[i];
      if (row >= 0 && column >= 0) {
        *next = Elements<float>(old)[(row * old.dim(1)) + column];
      } else if (used++ < initial.size()) {
        *next = initial[used - 1];
      }
    }
  }
  if (used == initial.size()) return absl::OkStatus();
  return InvalidArgument("there are %d initializing_values for %d new elements", initial.size(),
                         used);
}

}  // namespace

void RegisterRemappingKernels(KernelRegistry& kernels) {
  kernels.Add("GenerateVocabRemapping", {}, ReadingFiles(RemapVocabulary));
  kernels.Add("LoadAndRemapMatrix", {}, ReadingFiles(RemapMatrix));
}

}  // namespace sluice::internal
