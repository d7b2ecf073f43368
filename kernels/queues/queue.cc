#include "kernels/queues/queue.h"

#include "kernels/kernel_kit.h"

namespace sluice::internal {
namespace {

// How far runners fill a queue that has no capacity, beyond what a draw must leave.
constexpr int64_t kRoomWithoutCapacity = 1024;

// A priority queue has the priority before the tensors that its attrs declare.
template <typename T>
std::vector<T> AfterPriority(Queue::Kind kind, const T& of_priority, std::vector<T> others) {
  if (kind == Queue::Kind::kPriority) others.insert(others.begin(), of_priority);
  return others;
}

}  // namespace

absl::StatusOr<std::shared_ptr<Queue>> Queue::In(const Tensor& handle) {
  if (auto* const queue = dynamic_cast<Queue*>(ResourceOf(handle)))
    return queue->shared_from_this();
  return InvalidArgument("its input is not the handle of a queue");
}

Queue::Queue(Kind kind, const Attrs& attrs, bool is_shared_by_threads)
    : kind_(kind),
      dtypes_(AfterPriority(kind, DType::kInt64, attrs.get<std::vector<DType>>("component_types"))),
      shapes_(AfterPriority(kind, PartialShape(), attrs.get<std::vector<PartialShape>>("shapes"))),
      declared_capacity_(attrs.get<int64_t>("capacity")),
      least_left_(attrs.get<int64_t>("min_after_dequeue")),
      is_shared_by_threads_(is_shared_by_threads),
      words_(SeededWords::OrRandom(attrs.get<int64_t>("seed"), attrs.get<int64_t>("seed2"))) {}

void Queue::SetRunners(absl::StatusOr<Runners> runners, std::shared_ptr<Background> background) {
  if (runners.ok() && runners->empty()) return;
  const std::scoped_lock lock(mutex_);
  why_no_runners_ = WithContext("its queue runner", runners.status());
  runners_ = std::move(runners).value_or(Runners());
  background_ = std::move(background);
  background_->Add(weak_from_this());
}

absl::StatusOr<std::shared_ptr<Queue::Delivery>> Queue::Offer(std::vector<Tuple> elements) {
  for (const Tuple& element : elements)
    SLUICE_RETURN_IF_ERROR(CheckTuple(element, dtypes_, shapes_));
  const std::scoped_lock lock(mutex_);
  if (is_closed_) return FailedPrecondition("the queue is closed");
  const int64_t number = is_filling_ ? kOfRunner : ++deliveries_;
  for (Tuple& element : elements) offered_.push_back({std::move(element), number});
  Admit();
  if (number == kOfRunner || offered_.empty()) return nullptr;
  return std::make_shared<Delivery>(shared_from_this(), number);
}

Queue::Delivery::~Delivery() {
  const std::scoped_lock lock(queue_->mutex_);
  std::erase_if(queue_->offered_, [&](const Offered& each) { return each.delivery == number_; });
}

absl::StatusOr<Progress> Queue::Delivery::Check() const {
  const std::scoped_lock lock(queue_->mutex_);
  if (std::erase(queue_->cancelled_deliveries_, number_) > 0) {
    return FailedPrecondition("the queue was closed before it had room");
  }
  if (std::ranges::find(queue_->offered_, number_, &Offered::delivery) == queue_->offered_.end()) {
    return Progress{Progress::kDone};
  }
  return queue_->Blocked(
      "the queue is full, and nothing can empty it. If another thread will, set "
      "SessionOptions::threads_share_queues.");
}

absl::StatusOr<Progress> Queue::TryTake(int64_t count, bool accepts_fewer,
                                        std::vector<Tuple>& taken) {
  Progress filled = {Progress::kAdvanced};
  for (; filled.state == Progress::kAdvanced && RunLimits::Check().ok(); filled = Fill()) {
    const std::scoped_lock lock(mutex_);
    demand_ = count;
    const bool has_drawn = DrawUpTo(count);
    const bool is_last = IsDrained() && inside_.empty();
    if (std::ssize(drawn_) >= count || (is_last && accepts_fewer && !drawn_.empty())) {
      HandOver(count, taken);
      return Progress{Progress::kDone};
    }
    if (is_last) {
      return absl::OutOfRangeError(
          absl::StrFormat("the data has ended: the queue is closed, and has %d of %d elements",
                          drawn_.size(), count));
    }
    SLUICE_RETURN_IF_ERROR(why_no_runners_);
    SLUICE_RETURN_IF_ERROR(std::exchange(failure_, {}));
    if (HasLiveRunners()) continue;
    if (has_drawn) return Progress{Progress::kAdvanced};
    return Blocked(
        "the queue has too few elements, and nothing can fill it. Load the model's .meta file, "
        "which has its queue runners, or run a node that enqueues first. If another thread will, "
        "set SessionOptions::threads_share_queues.");
  }
  return filled;
}

Progress Queue::Blocked(const char* why) const {
  return {is_shared_by_threads_ ? Progress::kWaiting : Progress::kStuck, why};
}

int64_t Queue::capacity() const {
  if (runners_.empty()) return declared_capacity_ < 0 ? INT64_MAX : declared_capacity_;
  return declared_capacity_ > 0 ? declared_capacity_ : AddDims(least_left_, kRoomWithoutCapacity);
}

void Queue::Admit() {
  const auto priority = [](const Tuple& element) { return element.front().scalar<int64_t>(); };
  for (; !offered_.empty() && std::ssize(inside_) < capacity(); offered_.pop_front()) {
    Tuple& element = offered_.front().element;
    const auto place = kind_ == Kind::kPriority
                           ? std::ranges::upper_bound(inside_, priority(element), {}, priority)
                           : inside_.end();
    inside_.insert(place, std::move(element));
  }
}

// Where a draw has a choice, runners first fill the queue, or it would depend on their speed.
bool Queue::CanDraw() const {
  if (inside_.empty() || is_closed_) return !inside_.empty();
  const bool has_choice = kind_ == Kind::kShuffling || kind_ == Kind::kPriority;
  if (has_choice && !runners_.empty()) return std::ssize(inside_) >= capacity();
  return std::ssize(inside_) > least_left_;
}

bool Queue::DrawUpTo(int64_t count) {
  const size_t before = drawn_.size();
  for (Admit(); std::ssize(drawn_) < count && CanDraw(); Admit()) {
    if (kind_ == Kind::kShuffling) {
      std::swap(inside_[words_.Next() % inside_.size()], inside_.back());
      drawn_.push_back(std::move(inside_.back()));
      inside_.pop_back();
    } else {
      drawn_.push_back(std::move(inside_.front()));
      inside_.pop_front();
    }
  }
  return drawn_.size() > before;
}

void Queue::HandOver(int64_t count, std::vector<Tuple>& taken) {
  const auto end = drawn_.begin() + std::min(count, std::ssize(drawn_));
  taken.assign(std::make_move_iterator(drawn_.begin()), std::make_move_iterator(end));
  drawn_.erase(drawn_.begin(), end);
  if (HasLiveRunners()) background_->Wake();
}

absl::StatusOr<Tuple> Queue::Stack(std::vector<Tuple> elements) const {
  if (shapes_.size() != dtypes_.size()) {
    return InvalidArgument("the queue declares no shapes, so it gives one element at a time");
  }
  std::vector<Padding> paddings;
  Tuple empty;
  for (size_t i = 0; i < shapes_.size(); ++i) {
    Dims sizes = shapes_[i].dims();
    if (kind_ == Kind::kPadding) paddings.push_back({sizes, {}});
    if (!elements.empty()) continue;
    std::ranges::replace(sizes, kUnknownDim, 0);
    SLUICE_ASSIGN_OR_RETURN(empty.emplace_back(),
                            Tensor::Allocate(dtypes_[i], Shape(JoinDims({{0}, sizes}))));
  }
  if (elements.empty()) return empty;
  return StackTuples(absl::MakeSpan(elements), paddings);
}

void Queue::Close(bool cancels_deliveries) {
  const std::scoped_lock lock(mutex_);
  is_closed_ = true;
  if (!cancels_deliveries) return;
  for (const Offered& each : std::exchange(offered_, {})) {
    if (each.delivery != kOfRunner) cancelled_deliveries_.push_back(each.delivery);
  }
}

bool Queue::is_closed() const {
  const std::scoped_lock lock(mutex_);
  return is_closed_;
}

int64_t Queue::size() const {
  const std::scoped_lock lock(mutex_);
  return std::ssize(inside_) + std::ssize(drawn_);
}

// Nothing is read before the first element is asked for: a variable may have no value yet. Then a
// batch waits outside, to take the place of one that is drawn.
bool Queue::TakeTurn() {
  {
    const std::scoped_lock lock(mutex_);
    if (!HasLiveRunners() || std::ssize(offered_) >= demand_) return false;
  }
  return Fill().state == Progress::kAdvanced;
}

Progress Queue::Fill() {
  const Turnstile::Pass pass(filling_);
  if (!pass.is_granted()) return pass.refusal();
  std::unique_lock lock(mutex_);
  if (!HasLiveRunners()) return {Progress::kAdvanced};
  const auto number = static_cast<int64_t>(next_runner_++ % runners_.size());
  if (std::ranges::count(ended_runners_, number) > 0) return {Progress::kAdvanced};
  const CallablePtr runner = runners_[number].lock();
  is_filling_ = true;
  lock.unlock();
  const absl::Status status =
      runner != nullptr ? runner->Run({}).status() : absl::CancelledError("its session has ended");
  lock.lock();
  is_filling_ = false;
  if (absl::IsOutOfRange(status)) {
    ended_runners_.push_back(number);
    is_closed_ |= ended_runners_.size() >= runners_.size();
  } else if (!is_closed_ && RunLimits::Check().ok()) {
    failure_ = status;
  }
  return {Progress::kAdvanced};
}

void Queue::Keep(Archive& archive) {
  const std::scoped_lock lock(mutex_);
  archive(offered_, inside_, drawn_, words_, is_closed_, ended_runners_, next_runner_, failure_);
  const auto fits = [&](const Tuple& element) {
    return CheckTuple(element, dtypes_, shapes_).ok();
  };
  if (std::ranges::all_of(offered_, fits, &Offered::element) &&
      std::ranges::all_of(inside_, fits) && std::ranges::all_of(drawn_, fits)) {
    return;
  }
  archive.Require(false);
  offered_.clear();
  inside_.clear();
  drawn_.clear();
}

}  // namespace sluice::internal
