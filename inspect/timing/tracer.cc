// The public face of ChromeTrace: writing a trace, and reading one as costs.

#include <utility>

#include "core/guard.h"
#include "inspect/timing/chrome_trace.h"
#include "session/compile/strategy.h"
#include "session/session_access.h"
#include "sluice/file.h"
#include "sluice/timing.h"

namespace sluice {

Tracer::Tracer() = default;
Tracer::Tracer(Tracer&&) noexcept = default;
Tracer& Tracer::operator=(Tracer&&) noexcept = default;
Tracer::~Tracer() = default;

absl::StatusOr<std::vector<Tensor>> Tracer::Run(const Plan& plan, absl::Span<const Tensor> feeds) {
  return internal::CatchExceptions([&] {
    if (trace_ == nullptr) trace_ = std::make_unique<internal::ChromeTrace>();
    return trace_->Run(internal::SessionAccess::RunOf(plan), feeds);
  });
}

absl::StatusOr<std::string> Tracer::Print(Report report) const {
  return internal::CatchExceptions([&]() -> absl::StatusOr<std::string> {
    const internal::ChromeTrace empty;
    const internal::ChromeTrace& trace = trace_ != nullptr ? *trace_ : empty;
    return report == Report::kJson ? trace.ToJson() : trace.SummarizeDevices();
  });
}

absl::StatusOr<MeasuredCosts> MeasuredCosts::Load(const std::filesystem::path& trace) {
  return internal::CatchExceptions([&]() -> absl::StatusOr<MeasuredCosts> {
    SLUICE_ASSIGN_OR_RETURN(const std::string json, ReadFile(trace));
    internal::TracedCosts traced = {.file = trace.string(), .measurements = {}};
    SLUICE_ASSIGN_OR_RETURN(
        traced.measurements,
        WithContext(traced.file, internal::ChromeTrace::ReadMeasurements(json)));
    return MeasuredCosts(std::make_shared<const internal::TracedCosts>(std::move(traced)));
  });
}

}  // namespace sluice
