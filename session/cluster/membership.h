// A session's part in a cluster.
#pragma once

#include <atomic>
#include <memory>
#include <string>
#include <vector>

#include <absl/status/statusor.h>
#include <absl/strings/string_view.h>

#include "session/cluster/mailroom.h"
#include "sluice/cluster.h"

namespace sluice::internal {

class ClusterAccess {
 public:
  static absl::StatusOr<Cluster> Make(std::shared_ptr<Mailroom> mailroom, absl::string_view jobs);
  static Mailroom& MailroomOf(const Cluster& cluster) { return *cluster.mailroom_; }
};

class Membership {
 public:
  explicit Membership(Cluster cluster)
      : cluster_(std::move(cluster)), session_(mailroom().NextSessionNumber()) {}

  const Cluster& cluster() const { return cluster_; }

  // These give all tasks the same numbers, since all call them in the same order.
  int64_t NextPlanNumber() { return plans_++; }
  RunLink Begin(int64_t plan, int64_t run) const {
    return {mailroom(), cluster_.tasks(), {session_, plan, run}};
  }

  // Gives each task what all have given, or the first one's error.
  absl::StatusOr<std::vector<std::string>> Share(absl::StatusOr<std::string> own) {
    return Begin(NextPlanNumber(), 0).Finish(std::move(own));
  }

 private:
  Mailroom& mailroom() const { return ClusterAccess::MailroomOf(cluster_); }

  const Cluster cluster_;
  const int64_t session_;
  std::atomic<int64_t> plans_ = 0;
};

// For Share and Finish, from a task that has nothing to tell but whether it has failed.
inline absl::StatusOr<std::string> AsReport(const absl::Status& status) {
  if (!status.ok()) return status;
  return "";
}

}  // namespace sluice::internal
