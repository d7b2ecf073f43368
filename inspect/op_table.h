// What a build can run, as its registries have it.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "sluice/kernel.h"
#include "sluice/op.h"

namespace sluice::internal {

struct OpRow {
  std::set<std::string> ConditionsOf(DType dtype) const {
    return type_attr.empty() ? std::set<std::string>{""} : conditions.at(dtype);
  }

  std::string name;
  std::string type_attr = {};  // That `dtypes` are values of, if there is one.
  std::set<DType> dtypes = {};
  // For each dtype, what each of its kernels asks of the other attrs, such as ",DstT=float32".
  std::map<DType, std::set<std::string>> conditions = {};
  bool has_block_formats = false;
  std::string gradient;
  std::string summary;
};

// But for those that only graph passes add.
std::vector<OpRow> DescribeOps(const OpRegistry& ops, const KernelRegistry& kernels);

std::string OpsToText(absl::Span<const OpRow> rows);      // A matrix of ops and dtypes.
std::string OpsToCsv(absl::Span<const OpRow> rows);       // A device profile.
std::string OpsToMarkdown(absl::Span<const OpRow> rows);  // The whole of docs/ops.md.

// Lines of CSV in the layout of llama.cpp's op tables, with more columns after its own.
std::string SupportTableHeader(absl::Span<const std::string> more = {});
std::string SupportTableRow(absl::string_view op, absl::string_view params, bool is_supported,
                            absl::Span<const std::string> more = {});

}  // namespace sluice::internal
