// The programs of one plan, and the choice among them for each run.
#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <vector>

#include <absl/functional/function_ref.h>
#include <absl/status/statusor.h>
#include <absl/types/span.h>

#include "session/compile/program.h"
#include "session/passes/variables.h"

namespace sluice::internal {

// It has a program for each of the first few sets of feed shapes, and one for all others. They take
// the read-only variables for constants, and are dropped before one of those is written. The plan
// then reads its variables again, until they have stood still for a while.
//
// Safe to use from many threads. It compiles outside its lock, so two threads that want the same
// program at once may both compile it.
class ProgramCache : public std::enable_shared_from_this<ProgramCache> {
 public:
  using ProgramPtr = std::shared_ptr<const Program>;

  ProgramCache(VariablesByNode read_only, bool specializes)
      : read_only_(std::move(read_only)), specializes_(specializes) {}

  absl::StatusOr<ProgramPtr> Get(
      absl::Span<const Tensor> feeds,
      absl::FunctionRef<absl::StatusOr<ProgramPtr>(const Assumptions&)> compile);

 private:
  class Alarm;

  struct Entry {
    std::optional<std::vector<Shape>> feed_shapes;  // Without them, it suits any.
    ProgramPtr program;
    std::shared_ptr<Alarm> alarm;  // For the variables that it has folded.
  };

  static const Entry* Find(absl::Span<const Entry> entries, absl::Span<const Tensor> feeds);

  std::shared_ptr<Alarm> WatchVariables();
  void NoteWrite();

  const VariablesByNode read_only_;
  const bool specializes_;

  std::mutex mutex_;  // Guards all that follows.
  std::vector<Entry> with_constants_;
  std::vector<Entry> with_variables_;
  uint64_t num_writes_ = 0;
  int runs_until_folding_ = 0;
  std::shared_ptr<Alarm> alarm_;  // For the writes while those runs are counted.
};

}  // namespace sluice::internal
