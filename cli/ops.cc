#include <iostream>

#include "cli/commands.h"
#include "inspect/op_table.h"

namespace sluice::internal::cli {

absl::Status Ops(const OpsOptions& options) {
  const std::vector<OpRow> rows = DescribeOps(GlobalOps(), GlobalKernels());
  std::cout << (options.markdown ? OpsToMarkdown(rows) : OpsToText(rows));
  return absl::OkStatus();
}

}  // namespace sluice::internal::cli
