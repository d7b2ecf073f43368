// Running a test on every task of a cluster.
#pragma once

#include <functional>
#include <thread>

#include "session/cluster/membership.h"
#include "tests/test_kit.h"

namespace sluice::testing {

// Under mpirun, the tasks are its ranks. Otherwise they are threads.
inline void OnEachTask(const std::function<void(const Cluster&)>& test, int threads = 3) {
  if (IsLaunchedByMpi()) {
    test(Cluster::Join().value());
    return;
  }
  std::vector<std::jthread> tasks;
  for (auto& transport : internal::MakeLocalTransports(threads)) {
    tasks.emplace_back([&, mailroom = std::make_shared<internal::Mailroom>(std::move(transport))] {
      test(internal::ClusterAccess::Make(mailroom, "").value());
      mailroom->Leave();
    });
  }
}

// Waits for all tasks, and returns the first one's text.
inline std::string OfFirstTask(const Cluster& cluster, const std::string& own = "") {
  return internal::Membership(cluster).Share(own).value().front();
}

}  // namespace sluice::testing
