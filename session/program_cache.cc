#include "session/program_cache.h"

#include <algorithm>
#include <utility>

namespace sluice::internal {
namespace {

// Feeds of any further shapes get a program that suits all.
constexpr size_t kMostSpecializations = 8;
// A plan that is run between the steps of a training should not be compiled anew each time.
constexpr int kQuietRunsBeforeFolding = 16;

}  // namespace

class ProgramCache::Alarm final : public VariableState::Watcher {
 public:
  explicit Alarm(std::weak_ptr<ProgramCache> cache) : cache_(std::move(cache)) {}

  void BeforeWrite() override {
    if (const std::shared_ptr<ProgramCache> cache = cache_.lock()) cache->NoteWrite();
  }

 private:
  std::weak_ptr<ProgramCache> cache_;
};

absl::StatusOr<ProgramCache::ProgramPtr> ProgramCache::Get(
    absl::Span<const Tensor> feeds,
    absl::FunctionRef<absl::StatusOr<ProgramPtr>(const Assumptions&)> compile) {
  std::unique_lock lock(mutex_);
  const uint64_t writes_before = num_writes_;
  const bool folds = runs_until_folding_ == 0;
  if (!folds && runs_until_folding_-- == kQuietRunsBeforeFolding) {
    lock.unlock();
    std::shared_ptr<Alarm> alarm = WatchVariables();
    lock.lock();
    alarm_ = std::move(alarm);
  }
  std::vector<Entry>& entries = folds ? with_constants_ : with_variables_;
  if (const Entry* const found = Find(entries, feeds)) return found->program;
  const bool has_room = specializes_ && entries.size() < kMostSpecializations;
  lock.unlock();

  Assumptions assumptions;
  if (has_room) {
    assumptions.feed_shapes.emplace();
    for (const Tensor& feed : feeds) assumptions.feed_shapes->push_back(feed.shape());
  }
  std::shared_ptr<Alarm> alarm;
  if (folds) {
    alarm = WatchVariables();  // First, so that it hears of any write after the snapshots.
    for (const auto& [name, variable] : read_only_) {
      // One that has no value is left to fail in the run.
      if (auto value = variable->Snapshot(); value.ok()) assumptions.variables[name] = *value;
    }
  }
  SLUICE_ASSIGN_OR_RETURN(ProgramPtr program, compile(assumptions));

  lock.lock();
  const bool is_out_of_date = folds && num_writes_ != writes_before;
  if (!is_out_of_date && Find(entries, feeds) == nullptr) {
    entries.push_back({std::move(assumptions.feed_shapes), program, std::move(alarm)});
  }
  return program;
}

const ProgramCache::Entry* ProgramCache::Find(absl::Span<const Entry> entries,
                                              absl::Span<const Tensor> feeds) {
  const auto* const found = std::ranges::find_if(entries, [&](const Entry& entry) {
    return !entry.feed_shapes ||
           std::ranges::equal(*entry.feed_shapes, feeds, {}, {}, &Tensor::shape);
  });
  return found != entries.end() ? found : nullptr;
}

std::shared_ptr<ProgramCache::Alarm> ProgramCache::WatchVariables() {
  auto alarm = std::make_shared<Alarm>(weak_from_this());
  for (const auto& [name, variable] : read_only_) variable->Watch(alarm);
  return alarm;
}

void ProgramCache::NoteWrite() {
  std::vector<Entry> dropped;  // They are freed after the lock is released.
  const std::scoped_lock lock(mutex_);
  dropped.swap(with_constants_);
  ++num_writes_;
  runs_until_folding_ = kQuietRunsBeforeFolding;
}

}  // namespace sluice::internal
