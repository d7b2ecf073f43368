// Prefetching and parallel maps, which make elements before they are asked for.
//
// A turn reads a chunk of elements from the input, which one thread at a time may do, and then maps
// them, which many may. Chunks keep their order, so the elements do not depend on the threads.
#include <chrono>
#include <list>
#include <mutex>

#include <absl/cleanup/cleanup.h>

#include "kernels/data/stages/stages.h"
#include "kernels/kernel_kit.h"

namespace sluice::internal {
namespace {

// A chunk is as many elements as take this long, so that cheap ones share the cost of handing over.
constexpr std::chrono::microseconds kTimePerChunk(200);
constexpr int64_t kMostPerChunk = 1024;

struct Chunk {
  struct Item {
    void Keep(Archive& archive) { archive(element, error); }

    Tuple element;
    absl::Status error;  // In its place.
  };

  bool is_mapped() const { return num_mapped >= items.size(); }
  void Keep(Archive& archive) { archive(items, num_mapped); }

  std::vector<Item> items;
  size_t num_mapped = 0;
  bool is_claimed = false;  // If so, the rest belongs to the thread that has claimed it.
};

// There is room for another chunk while either number is not reached.
struct Depth {
  int64_t chunks;
  int64_t elements;
};

// A turn may still be under way when the consumer has gone, so this holds all that it needs.
class ReadAhead final : public Background::Job {
 public:
  ReadAhead(const Dataset& dataset, bool maps, Depth depth)
      : dataset_(dataset),
        maps_(maps),
        maps_in_order_(maps && dataset.function().callable->depends_on_order()),
        depth_(depth),
        input_(dataset.input()) {}

  bool TakeTurn() override {
    std::unique_lock lock(mutex_);
    const auto chunk = Claim();
    if (chunk == chunks_.end()) return false;
    const bool is_new = chunk->items.empty();
    bool has_input = is_new || maps_in_order_;
    is_input_taken_ |= has_input;
    const int64_t wanted = chunk_size_;
    const size_t mapped_before = chunk->num_mapped;
    lock.unlock();
    const absl::Cleanup release = [&] {
      lock.lock();
      is_input_taken_ &= !has_input;
      chunk->is_claimed = false;
      if (chunk->items.empty()) chunks_.erase(chunk);
    };

    const auto start = std::chrono::steady_clock::now();
    const bool has_found_end = is_new && Read(*chunk, wanted);
    if (is_new && maps_ && !maps_in_order_) {
      has_input = false;
      PassInputOn(/*has_more=*/std::ssize(chunk->items) == wanted);
    }
    Map(*chunk);
    if (is_new) AdaptChunkSize(std::ssize(chunk->items), std::chrono::steady_clock::now() - start);
    return has_found_end || chunk->num_mapped > mapped_before;
  }

  // Hands over the first chunk, if it is ready.
  Pulled TakeChunk(Chunk& chunk) {
    const std::scoped_lock lock(mutex_);
    if (chunks_.empty()) return has_ended_ ? Pulled::kEnd : Pulled::kNotYet;
    if (chunks_.front().is_claimed || !chunks_.front().is_mapped()) return Pulled::kNotYet;
    chunk = std::move(chunks_.front());
    chunks_.pop_front();
    buffered_ -= std::ssize(chunk.items);
    return Pulled::kElement;
  }

  // These two are for the consumer, while no turn can be under way.
  bool is_empty() const { return chunks_.empty(); }
  Pulled NextWithoutChunk(Tuple& element) {
    if (!maps_) return input_.Next(element);
    return input_.UseNext(element, [&](Tuple& next) { return MapElement(dataset_, next); });
  }

  void Keep(Archive& archive) {
    const std::scoped_lock lock(mutex_);
    archive(input_, chunks_);
    buffered_ = 0;
    for (const Chunk& chunk : chunks_) buffered_ += std::ssize(chunk.items);
  }

 private:
  // A chunk whose mapping was interrupted, or else a new one, if that can be worked on now.
  std::list<Chunk>::iterator Claim() {
    auto chunk = std::ranges::find_if(
        chunks_, [](const Chunk& other) { return !other.is_claimed && !other.is_mapped(); });
    if (chunk == chunks_.end()) {
      const bool has_room = std::ssize(chunks_) < depth_.chunks || buffered_ < depth_.elements;
      if (is_input_taken_ || has_ended_ || !has_room) return chunks_.end();
      chunk = chunks_.emplace(chunks_.end());
    } else if (maps_in_order_ && is_input_taken_) {
      return chunks_.end();
    }
    chunk->is_claimed = true;
    return chunk;
  }

  // Returns whether the input has ended.
  bool Read(Chunk& chunk, int64_t wanted) {
    chunk.items.reserve(wanted);
    Pulled pulled = Pulled::kElement;
    while (pulled == Pulled::kElement && std::ssize(chunk.items) < wanted) {
      Tuple element;
      pulled = input_.Next(element);
      if (pulled == Pulled::kElement) chunk.items.push_back({std::move(element), {}});
      if (pulled == Pulled::kError) chunk.items.push_back({{}, pulled.error()});
    }
    const std::scoped_lock lock(mutex_);
    buffered_ += std::ssize(chunk.items);
    has_ended_ = pulled == Pulled::kEnd;
    return has_ended_;
  }

  void PassInputOn(bool has_more) {
    {
      const std::scoped_lock lock(mutex_);
      is_input_taken_ = false;
    }
    if (has_more) dataset_.node->background->Wake();
  }

  void Map(Chunk& chunk) const {
    if (!maps_) chunk.num_mapped = chunk.items.size();
    for (; !chunk.is_mapped(); ++chunk.num_mapped) {
      Chunk::Item& item = chunk.items[chunk.num_mapped];
      if (!item.error.ok()) continue;
      if (!RunLimits::Check().ok()) return;
      const Pulled mapped = MapElement(dataset_, item.element);
      if (mapped == Pulled::kNotYet) return;
      item.error = mapped.error();
    }
  }

  void AdaptChunkSize(int64_t elements, std::chrono::nanoseconds time) {
    if (elements == 0) return;
    const int64_t fitting = kTimePerChunk * elements / (time + std::chrono::nanoseconds(1));
    const std::scoped_lock lock(mutex_);
    chunk_size_ = std::clamp<int64_t>(fitting, 1, std::min(2 * chunk_size_, kMostPerChunk));
  }

  const Dataset dataset_;
  const bool maps_;
  const bool maps_in_order_;
  const Depth depth_;
  Cursor input_;  // For the thread that has set is_input_taken_.

  std::mutex mutex_;  // Guards all that follows.
  std::list<Chunk> chunks_;
  int64_t buffered_ = 0;
  int64_t chunk_size_ = 1;
  bool is_input_taken_ = false;
  bool has_ended_ = false;
};

class ReadAheadIterator final : public Iterator {
 public:
  ReadAheadIterator(const Dataset& dataset, bool maps, Depth depth)
      : Iterator(dataset),
        background_(*dataset.node->background),
        reads_ahead_(background_.has_helpers() && (depth.chunks > 0 || depth.elements > 0)),
        job_(std::make_shared<ReadAhead>(dataset, maps, depth)) {}

  Pulled Next(Tuple& element) override {
    while (next_ >= current_.items.size()) {
      if (!reads_ahead_ && job_->is_empty()) return job_->NextWithoutChunk(element);
      if (Pulled pulled = NextChunk(); pulled != Pulled::kElement) return pulled;
    }
    Chunk::Item& item = current_.items[next_++];
    element = std::move(item.element);
    return std::move(item.error);
  }

  void Keep(Archive& archive) override {
    current_.items.erase(current_.items.begin(),
                         current_.items.begin() + static_cast<int64_t>(std::exchange(next_, 0)));
    archive(current_.items, *job_);
  }

 private:
  // Nothing is read before the first element is asked for: a variable may have no value yet.
  Pulled NextChunk() {
    if (reads_ahead_ && !std::exchange(has_started_, true)) background_.Add(job_);
    Pulled pulled = job_->TakeChunk(current_);
    while (pulled == Pulled::kNotYet && job_->TakeTurn()) pulled = job_->TakeChunk(current_);
    if (pulled != Pulled::kElement) return pulled;
    next_ = 0;
    if (reads_ahead_) background_.Wake();
    return pulled;
  }

  Background& background_;
  const bool reads_ahead_;
  const std::shared_ptr<ReadAhead> job_;
  bool has_started_ = false;
  Chunk current_;
  size_t next_ = 0;
};

std::unique_ptr<Iterator> OpenPrefetch(const Dataset& dataset) {
  const int64_t size = dataset.Integer("buffer_size", /*otherwise=*/-1);
  const Depth depth = size == 0 ? Depth{0, 0} : Depth{size < 0 ? 4 : 1, size};
  return std::make_unique<ReadAheadIterator>(dataset, /*maps=*/false, depth);
}

// Each helper can map a chunk while as many wait for the consumer.
std::unique_ptr<Iterator> OpenParallelMap(const Dataset& dataset) {
  const int64_t threads = dataset.node->background->most_helpers() + 1;
  return std::make_unique<ReadAheadIterator>(
      dataset, /*maps=*/true, Depth{2 * threads, dataset.Integer("num_parallel_calls")});
}

}  // namespace

const Stage kPrefetchStage = {OpenPrefetch, nullptr, CountOfInput, /*passes_shards=*/true};
const Stage kParallelMapStage = {OpenParallelMap, nullptr, CountOfInput, /*passes_shards=*/true};

}  // namespace sluice::internal
