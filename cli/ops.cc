#include <iostream>

#include "cli/commands.h"
#include "cli/messages.h"
#include "cli/outputs.h"
#include "sluice/support.h"

namespace sluice::cli {

absl::Status Ops(const OpsOptions& options) {
  if (options.csv) return Print(std::cout, PrintOps(OpsReport::kCsv));
  if (options.markdown) return Print(std::cout, PrintOps(OpsReport::kMarkdown));
  if (options.table.empty()) return Print(std::cout, PrintOps(OpsReport::kMatrix));

  OpTableOptions check = options.check;
  check.on_failure = [](absl::string_view failure) { std::cerr << failure << "\n"; };
  SLUICE_ASSIGN_OR_RETURN(const int64_t rows, CheckOpTable(options.table, std::cout, check));
  std::cerr << CountOf(rows, "row") << " ran and agreed with the reference\n";
  return absl::OkStatus();
}

}  // namespace sluice::cli
