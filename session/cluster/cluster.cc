#include "sluice/cluster.h"

#include <algorithm>
#include <cstdlib>

#include <absl/strings/str_cat.h>

#include "core/guard.h"
#include "core/words.h"
#include "placer/devices/tasks.h"
#include "session/cluster/membership.h"
#include "session/cluster/mpi_transport.h"

namespace sluice {
namespace internal {
namespace {

// A process can start MPI only once, and may use it until it exits.
const absl::StatusOr<std::shared_ptr<Mailroom>>& MpiMailroom() {
  using Result = absl::StatusOr<std::shared_ptr<Mailroom>>;
  static const Result& mailroom = *new Result([]() -> Result {
    SLUICE_ASSIGN_OR_RETURN(std::unique_ptr<Transport> transport,
                            MakeMpiTransport([] { MpiMailroom().value()->Leave(); }));
    return std::make_shared<Mailroom>(std::move(transport));
  }());
  return mailroom;
}

}  // namespace

absl::StatusOr<Cluster> ClusterAccess::Make(std::shared_ptr<Mailroom> mailroom,
                                            absl::string_view jobs) {
  const int rank = mailroom->rank();
  const int size = mailroom->size();
  SLUICE_ASSIGN_OR_RETURN(
      std::vector<std::string> tasks,
      ParseJobs(jobs.empty() ? absl::StrCat("worker:", size) : std::string(jobs)));
  if (std::ssize(tasks) != size) {
    return InvalidArgument("the cluster %s has %s, but this job has %s. Start it by mpirun -np %d.",
                           Quoted(jobs), CountOf(std::ssize(tasks), "task"), CountOf(size, "rank"),
                           tasks.size());
  }
  return Cluster(std::move(mailroom), rank, std::move(tasks));
}

}  // namespace internal

bool IsLaunchedByMpi() {
  return std::ranges::any_of(
      std::array{"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK"},
      [](const char* name) { return std::getenv(name) != nullptr; });  // NOLINT(*-mt-unsafe)
}

absl::StatusOr<Cluster> Cluster::Join(absl::string_view jobs) {
  using internal::ClusterAccess;
  return internal::CatchExceptions([&]() -> absl::StatusOr<Cluster> {
    if (!IsLaunchedByMpi()) {
      auto alone = internal::MakeLocalTransports(1);
      return ClusterAccess::Make(std::make_shared<internal::Mailroom>(std::move(alone[0])), jobs);
    }
    SLUICE_RETURN_IF_ERROR(internal::MpiMailroom());
    return ClusterAccess::Make(*internal::MpiMailroom(), jobs);
  });
}

}  // namespace sluice
