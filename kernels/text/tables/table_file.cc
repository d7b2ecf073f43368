#include "kernels/text/tables/table_file.h"

#include <utility>

#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>

#include "core/state/variable_store.h"
#include "core/tensor/element_types.h"
#include "core/words.h"
#include "sluice/file.h"
#include "sluice/text.h"

namespace sluice::internal {
namespace {

constexpr int64_t kLineNumber = -1;
constexpr int64_t kWholeLine = -2;

// False too for a number that `dtype` cannot hold.
bool ReadInteger(const std::string& field, DType dtype, int64_t& number) {
  bool fits = absl::SimpleAtoi(field, &number);
  VisitDType(dtype, kIntegerTypes, [&]<typename T>() { fits = fits && std::in_range<T>(number); });
  return fits;
}

absl::StatusOr<Tensor> ColumnOf(absl::Span<const absl::string_view> lines, int64_t index,
                                const Attrs& attrs, DType dtype) {
  const auto delimiter = attrs.get<std::string>("delimiter");
  const DType read_as = IsFloating(dtype) ? DType::kDouble : DType::kInt64;
  SLUICE_ASSIGN_OR_RETURN(Tensor column, Tensor::Allocate(dtype == DType::kString ? dtype : read_as,
                                                          {std::ssize(lines)}));
  for (int64_t row = 0; row < std::ssize(lines); ++row) {
    std::string field(lines[row]);
    if (index == kLineNumber) {
      field = std::to_string(row + attrs.get<int64_t>("offset"));
    } else if (index != kWholeLine) {
      const std::vector<std::string> fields = absl::StrSplit(field, absl::ByAnyChar(delimiter));
      if (index >= std::ssize(fields))
        return InvalidArgument("line %d has no column %d", row + 1, index);
      field = fields[index];
    }
    if (dtype == DType::kString) {
      MutableElements<std::string>(column)[row] = std::move(field);
    } else if (IsFloating(dtype)
                   ? !absl::SimpleAtod(field, MutableElements<double>(column) + row)
                   : !ReadInteger(field, dtype, MutableElements<int64_t>(column)[row])) {
      return InvalidArgument("line %d: %s cannot be read as %s", row + 1, Quoted(field), dtype);
    }
  }
  return dtype == DType::kString ? column : column.Cast(dtype);
}

absl::StatusOr<LookupTable::Pairs> ParseTableFile(std::string content, const Attrs& attrs,
                                                  const LookupTable::Declaration& table) {
  SLUICE_ASSIGN_OR_RETURN(const std::string text, DecodeText(std::move(content)));
  std::vector<absl::string_view> lines = SplitLines(text, LoneCr::kIsData);
  while (!lines.empty() && lines.back().empty()) lines.pop_back();
  if (const auto wanted = attrs.get<int64_t>("vocab_size"); wanted >= 0) {
    if (wanted > std::ssize(lines))
      return InvalidArgument("it has %d lines, but vocab_size is %d", lines.size(), wanted);
    lines.resize(wanted);
  }
  // To skip it would change the numbers of the lines after it.
  if (const auto blank = std::ranges::find(lines, ""); blank != lines.end()) {
    return InvalidArgument("line %d is empty", blank - lines.begin() + 1);
  }
  SLUICE_ASSIGN_OR_RETURN(Tensor keys,
                          ColumnOf(lines, attrs.get<int64_t>("key_index"), attrs, table.key_type));
  SLUICE_ASSIGN_OR_RETURN(
      Tensor values, ColumnOf(lines, attrs.get<int64_t>("value_index"), attrs, table.value_type));
  return std::pair(std::move(keys), std::move(values));
}

class FileReadingKernel final : public Kernel {
 public:
  FileReadingKernel(ComputeWithFiles action, const KernelSetup& setup)
      : action_(action), files_(setup.variables.files()) {}

  absl::Status Compute(KernelContext& c) const override { return action_(c, files_); }

 private:
  ComputeWithFiles action_;
  ReadableFiles files_;
};

}  // namespace

KernelFactory ReadingFiles(ComputeWithFiles action) {
  return [action](const KernelSetup& setup) {
    return std::make_unique<FileReadingKernel>(action, setup);
  };
}

absl::StatusOr<LookupTable::Pairs> ReadTableFile(const std::string& path,
                                                 const ReadableFiles& readable, const Attrs& attrs,
                                                 const LookupTable::Declaration& table) {
  SLUICE_RETURN_IF_ERROR(readable.Check(path));
  SLUICE_ASSIGN_OR_RETURN(std::string content, ReadFile(path));
  return WithContext(path, ParseTableFile(std::move(content), attrs, table));
}

}  // namespace sluice::internal
