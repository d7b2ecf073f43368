#include "placer/balanced/list_scheduler.h"

#include <algorithm>
#include <limits>
#include <numeric>
#include <utility>

namespace sluice::internal {
namespace {

// Every node still comes after its inputs: their paths are no shorter, and the sort is stable.
std::vector<int> LongestPathsFirst(int num_nodes, const Costs& costs) {
  std::vector<double> path(num_nodes);
  for (int id = num_nodes - 1; id >= 0; --id) {
    path[id] += costs.WorkOf(id);
    for (const Dependency& edge : costs.InputsOf(id)) {
      path[edge.producer] = std::max(path[edge.producer], path[id]);
    }
  }
  std::vector<int> order(num_nodes);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](int id) { return path[id]; });
  return order;
}

class ListScheduler {
 public:
  ListScheduler(const Choices& choices, const Costs& costs, absl::Span<const int> fallback)
      : choices_(choices),
        costs_(costs),
        devices_(choices.constraints().devices()),
        fallback_(fallback),
        device_of_(fallback.size(), kNoDevice),
        finish_(fallback.size(), kUnscheduled),
        idle_from_(devices_.size()) {}

  std::vector<int> Place() && {
    for (const int id : LongestPathsFirst(choices_.num_nodes(), costs_)) {
      if (IsReadyFromTheStart(id)) continue;
      if (device_of_[id] == kNoDevice) choices_.Assign(id, BestDevice(id), device_of_);
      finish_[id] = idle_from_[device_of_[id]] = Try(id, device_of_[id]).finish;
    }
    // What is left goes where its consumers are.
    for (int id = choices_.num_nodes() - 1; id >= 0; --id) {
      if (device_of_[id] == kNoDevice) choices_.Assign(id, fallback_[id], device_of_);
      for (const Dependency& edge : costs_.InputsOf(id)) {
        if (device_of_[edge.producer] == kNoDevice &&
            choices_.Allows(edge.producer, device_of_[id])) {
          choices_.Assign(edge.producer, device_of_[id], device_of_);
        }
      }
    }
    return std::move(device_of_);
  }

 private:
  static constexpr double kUnscheduled = -1;

  struct Estimate {
    double finish;
    double transfers;  // The seconds that the inputs spend on their way, added up.
  };

  // A constant, a variable or a view of one. It should not decide the device of its group.
  bool IsReadyFromTheStart(int id) const {
    return costs_.WorkOf(id) == 0 && choices_.CanMove(id) &&
           std::ranges::all_of(costs_.InputsOf(id), [&](const Dependency& edge) {
             return finish_[edge.producer] == kUnscheduled;
           });
  }

  Estimate Try(int id, int device) const {
    double start = idle_from_[device];
    double seconds = costs_.RunSeconds(id, devices_[device]);
    double transfers = 0;
    for (const Dependency& edge : costs_.InputsOf(id)) {
      const int from = device_of_[edge.producer];
      if (from == kNoDevice) continue;
      const TransferTime transfer = Costs::TimeToTransfer(edge, devices_[from], devices_[device]);
      start = std::max(start, std::max(finish_[edge.producer], 0.0) + transfer.delay);
      seconds += transfer.reading;
      transfers += transfer.total();
    }
    return {start + seconds, transfers};
  }

  // Transfers count again on top of the time, or every idle device would draw a scrap of work. A
  // node that does no work only avoids transfers.
  int BestDevice(int id) const {
    int best = fallback_[id];
    double best_score = std::numeric_limits<double>::infinity();
    for (int device = 0; device < choices_.num_devices(); ++device) {
      if (!choices_.Allows(id, device)) continue;
      const auto [finish, transfers] = Try(id, device);
      const double score = transfers + (costs_.WorkOf(id) > 0 ? finish : 0);
      if (score >= best_score) continue;
      best = device;
      best_score = score;
    }
    return best;
  }

  const Choices& choices_;
  const Costs& costs_;
  const absl::Span<const PlacerDevice> devices_;
  const absl::Span<const int> fallback_;
  std::vector<int> device_of_;
  std::vector<double> finish_;
  std::vector<double> idle_from_;  // By device.
};

}  // namespace

std::vector<int> ScheduleGreedily(const Choices& choices, const Costs& costs,
                                  absl::Span<const int> fallback) {
  return ListScheduler(choices, costs, fallback).Place();
}

}  // namespace sluice::internal
