#include "bindings/c/run/runner.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "session/session_access.h"
#include "session/session_state.h"

namespace sluice::c_api {

using internal::SessionAccess;

absl::StatusOr<Runner> Runner::Start(Graph graph, const SessionOptions& options) {
  SLUICE_ASSIGN_OR_RETURN(Session session, Session::Create(std::move(graph), options));
  SLUICE_ASSIGN_OR_RETURN(TF_DeviceList devices, TF_DeviceList::Of(options));
  return Runner(std::move(session), std::move(devices));
}

Runner::Runner(Session session, TF_DeviceList devices)
    : session_(std::move(session)),
      devices_(std::move(devices)),
      fed_paths_(internal::FedPaths::Of(SessionAccess::StateOf(session_).runtime().variables())) {}

absl::Status Runner::Extend(Graph more) const {
  return SessionAccess::StateOf(session_).Extend(std::move(more));
}

absl::StatusOr<std::vector<Tensor>> Runner::Run(const internal::Request& request,
                                                absl::Span<const Tensor> feeds,
                                                std::chrono::milliseconds timeout) const {
  SLUICE_ASSIGN_OR_RETURN(const auto run, SessionAccess::StateOf(session_).Compile(request));
  std::optional<internal::FedPaths::Grant> grant;
  if (std::ranges::count(feeds, DType::kString, &Tensor::dtype) > 0)
    grant.emplace(*fed_paths_, feeds);
  if (timeout.count() <= 0) return run->Run(feeds);
  return run->RunWithin(internal::Limits(/*memory_bytes=*/0, timeout), feeds);
}

}  // namespace sluice::c_api
