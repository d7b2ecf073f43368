// The kernel that reads columns from records of CSV, each of which is one string.
#include <absl/strings/strip.h>

#include "kernels/text/convert.h"
#include "kernels/text/map_strings.h"
#include "kernels/text/registration.h"

namespace sluice::internal {
namespace {

// Reads a record as RFC 4180 has it, field by field.
class CsvRecord {
 public:
  CsvRecord(absl::string_view text, char delimiter, bool has_quotes)
      : rest_(text), is_done_(text.empty()), delimiter_(delimiter), has_quotes_(has_quotes) {}

  bool is_done() const { return is_done_; }

  absl::StatusOr<std::string> Next() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of("\r\n"), rest_.size()));
    SLUICE_ASSIGN_OR_RETURN(std::string field, has_quotes_ && absl::ConsumePrefix(&rest_, "\"")
                                                   ? TakeQuoted()
                                                   : TakePlain());
    is_done_ = rest_.empty();
    if (!is_done_ && !absl::ConsumePrefix(&rest_, {&delimiter_, 1})) {
      return InvalidArgument("a quote within quotes must be doubled");
    }
    return field;
  }

 private:
  absl::StatusOr<std::string> TakePlain() {
    const absl::string_view field = rest_.substr(0, rest_.find(delimiter_));
    if (field.find_first_of(has_quotes_ ? "\r\n\"" : "\r\n") != absl::string_view::npos) {
      return InvalidArgument("a field that has a quote or a line break must be in quotes");
    }
    rest_.remove_prefix(field.size());
    return std::string(field);
  }

  absl::StatusOr<std::string> TakeQuoted() {
    for (std::string field;; field += '"') {
      const size_t quote = rest_.find('"');
      if (quote == absl::string_view::npos) return InvalidArgument("a quote is not closed");
      field.append(rest_.data(), quote);
      rest_.remove_prefix(quote + 1);
      if (!absl::ConsumePrefix(&rest_, "\"")) return field;
    }
  }

  absl::string_view rest_;
  bool is_done_;
  char delimiter_;
  bool has_quotes_;
};

class CsvKernel final : public Kernel {
 public:
  explicit CsvKernel(const Attrs& attrs)
      : delimiter_(attrs.get<std::string>("field_delim")),
        missing_(attrs.get<std::string>("na_value")),
        selected_(attrs.get<std::vector<int64_t>>("select_cols")),
        has_quotes_(attrs.get<bool>("use_quote_delim")) {}

  absl::Status Compute(KernelContext& c) const override {
    std::vector<Tensor*> columns(c.num_outputs());
    for (int i = 0; i < c.num_outputs(); ++i) {
      SLUICE_ASSIGN_OR_RETURN(columns[i], c.AllocateOutput(i));
    }
    for (int64_t row = 0; row < c.input(0).size(); ++row) {
      if (const absl::Status status = ReadRecord(c, row, columns); !status.ok()) {
        return WithContext(absl::StrFormat("record %d", row), status);
      }
    }
    return absl::OkStatus();
  }

 private:
  absl::Status ReadRecord(const KernelContext& c, int64_t row,
                          absl::Span<Tensor* const> columns) const {
    CsvRecord record(StringsOf(c.input(0))[row], delimiter_.front(), has_quotes_);
    for (int64_t field = 0, next = 0; next < std::ssize(columns); ++field) {
      if (record.is_done()) {
        return InvalidArgument("it has %d fields, but must have %d", field,
                               selected_.empty() ? columns.size() : selected_.back() + size_t{1});
      }
      SLUICE_ASSIGN_OR_RETURN(const std::string text, record.Next());
      if (!selected_.empty() && selected_[next] != field) continue;
      const absl::Status status =
          Store(text, c.input(static_cast<int>(next) + 1), MutableElements(*columns[next]) + row);
      if (!status.ok()) return WithContext(absl::StrFormat("field %d", field), status);
      ++next;
    }
    if (record.is_done() || !selected_.empty()) return absl::OkStatus();
    return InvalidArgument("it has more than %d fields", columns.size());
  }

  absl::Status Store(const std::string& text, const Tensor& fallback, void* element) const {
    if (text.empty() || text == missing_) {
      if (fallback.size() == 0) return InvalidArgument("it has no value, and no default");
      CopyElements(fallback.dtype(), fallback.data(), element, 1);
    } else if (fallback.dtype() == DType::kString) {
      *static_cast<std::string*>(element) = text;
    } else {
      return ReadNumber(text, fallback.dtype(), element);
    }
    return absl::OkStatus();
  }

  std::string delimiter_;
  std::string missing_;
  std::vector<int64_t> selected_;
  bool has_quotes_;
};

}  // namespace

void RegisterCsvKernels(KernelRegistry& kernels) { kernels.Add<CsvKernel>("DecodeCSV"); }

}  // namespace sluice::internal
