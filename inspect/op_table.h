// What a build can run, as its registries have it.
#pragma once

#include <string>
#include <vector>

#include "sluice/kernel.h"
#include "sluice/op.h"

namespace sluice::internal {

struct OpRow {
  std::string name;
  std::string dtypes;
  std::string gradient;
  std::string summary;
};

// But for those that only graph passes add.
std::vector<OpRow> DescribeOps(const OpRegistry& ops, const KernelRegistry& kernels);

std::string OpsToText(absl::Span<const OpRow> rows);
std::string OpsToMarkdown(absl::Span<const OpRow> rows);  // The whole of docs/ops.md.

}  // namespace sluice::internal
