// Where the time of a plan goes. See docs/inspecting.md.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include <absl/status/statusor.h>
#include <absl/types/span.h>

#include "sluice/session.h"

namespace sluice {
namespace internal {
class ChromeTrace;
}  // namespace internal

// Records when each node runs, on which device and on which thread. It takes any plans of one
// session, grows with each run, and is for one thread at a time.
class Tracer {
 public:
  Tracer();
  Tracer(Tracer&&) noexcept;
  Tracer& operator=(Tracer&&) noexcept;
  ~Tracer();

  // As Plan::Run. A run that fails is not recorded.
  absl::StatusOr<std::vector<Tensor>> Run(const Plan& plan, absl::Span<const Tensor> feeds = {});

  enum class Report : uint8_t {
    kJson,     // In Chrome's trace event format, which Perfetto and MeasuredCosts read.
    kDevices,  // A table of what each device ran and received.
  };
  absl::StatusOr<std::string> Print(Report report) const;

 private:
  std::unique_ptr<internal::ChromeTrace> trace_;
};

struct Timing {
  struct Cost {
    std::string name;
    std::string op = {};  // For a node.
    double calls = 0;     // In a run.
    double seconds = 0;
  };

  // The kernels' time in one run, and the longest chain of it that has to be done in turn. The
  // pieces into which a kernel is cut for its threads count as parallel.
  struct Parallelism {
    // No more than this can be gained over one core. Memory and handing over work allow less.
    double SpeedUpBound(int cores) const;

    double work_seconds = 0;
    double critical_path_seconds = 0;
  };

  // Of `seconds`, for a share from 0 to 1: 0.5 gives the median.
  double Percentile(double share) const;

  enum class Report : uint8_t { kTables, kJson };
  // What `sluice bench` prints. Each table has at most `most_rows` rows.
  absl::StatusOr<std::string> Print(Report report, size_t most_rows = SIZE_MAX) const;

  double first_run_seconds = 0;  // That run optimises the plan, unless an earlier one has.
  std::vector<double> seconds;   // Of each timed run, sorted.
  int64_t peak_bytes = 0;        // Of the process.
  // Of the optimised graph, the costliest first.
  std::vector<Cost> ops;
  std::vector<Cost> nodes;
  Parallelism parallelism = {};
};

struct TimingOptions {
  // How many runs are timed. With 0, as many as fit in about two seconds; the tasks of a cluster
  // would then not agree.
  int64_t runs = 0;
  // Is called before each of them, and ends the timing if it gives an error.
  std::function<absl::Status()> before_run = {};
};

// Besides the timed runs, it makes a few to warm up, and a few to measure each node.
absl::StatusOr<Timing> TimePlan(const Plan& plan, absl::Span<const Tensor> feeds = {},
                                const TimingOptions& options = {});

}  // namespace sluice
