#include "kernels/random/class_distribution.h"

#include <bit>
#include <cmath>
#include <limits>
#include <numeric>

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>

#include "core/memory/memory_budget.h"
#include "core/words.h"
#include "sluice/file.h"
#include "sluice/status.h"
#include "sluice/text.h"

namespace sluice::internal {
namespace {

class LogUniformClasses final : public ClassDistribution {
 public:
  explicit LogUniformClasses(int64_t range)
      : range_(range), log_range_(std::log1p(static_cast<double>(range))) {}

  int64_t Draw(PhiloxStream& stream) const override {
    const auto rank = static_cast<uint64_t>(std::exp(stream.NextDouble() * log_range_));
    return static_cast<int64_t>((rank - 1) % range_);
  }
  float Probability(int64_t id) const override {
    return static_cast<float>(std::log1p(1 / (static_cast<double>(id) + 1)) / log_range_);
  }
  int64_t support() const override { return range_; }

 private:
  int64_t range_;
  double log_range_;
};

class UniformClasses final : public ClassDistribution {
 public:
  explicit UniformClasses(int64_t range) : range_(range) {}

  int64_t Draw(PhiloxStream& stream) const override {
    return static_cast<int64_t>(stream.Below<uint64_t>(range_));
  }
  float Probability(int64_t /*id*/) const override {
    return static_cast<float>(1 / static_cast<double>(range_));
  }
  int64_t support() const override { return range_; }

 private:
  int64_t range_;
};

// Walker's alias method: each class has a column, and what it leaves of that goes to one other.
class UnigramClasses final : public ClassDistribution {
 public:
  explicit UnigramClasses(std::vector<float> weights)
      : weights_(std::move(weights)),
        total_(std::accumulate(weights_.begin(), weights_.end(), 0.0)),
        columns_(weights_.size()) {
    std::vector<double> heights;
    std::vector<uint32_t> low;
    std::vector<uint32_t> high;
    for (uint32_t id = 0; id < weights_.size(); ++id) {
      heights.push_back(weights_[id] * static_cast<float>(weights_.size()) / total_);
      (heights.back() < 1 ? low : high).push_back(id);
    }
    while (!low.empty() && !high.empty()) {
      const uint32_t taker = low.back();
      const uint32_t giver = high.back();
      low.pop_back();
      high.pop_back();
      columns_[taker] = {.own_share = static_cast<float>(heights[taker]), .alias = giver};
      heights[giver] -= 1 - heights[taker];
      (heights[giver] < 1 ? low : high).push_back(giver);
    }
  }

  int64_t Draw(PhiloxStream& stream) const override {
    const float height = stream.NextFloat();
    const auto id = stream.Below<uint32_t>(columns_.size());
    return height < columns_[id].own_share ? id : columns_[id].alias;
  }
  float Probability(int64_t id) const override { return static_cast<float>(weights_[id] / total_); }
  int64_t support() const override {
    return std::ssize(weights_) - std::ranges::count(weights_, 0);
  }

 private:
  struct Column {
    float own_share = 1;
    uint32_t alias = 0;
  };

  std::vector<float> weights_;
  double total_;
  std::vector<Column> columns_;
};

// Each class counts once, and once more for each time that it has been a true class. The counts are
// in a Fenwick tree: element i has the sum of the LowestBit(i) counts that end with class i - 1.
class LearnedClasses final : public ClassDistribution {
 public:
  explicit LearnedClasses(int64_t range) : sums_(range + 1), total_(range) {
    for (int64_t i = 1; i <= range; ++i) sums_[i] = static_cast<int32_t>(LowestBit(i));
  }

  int64_t Draw(PhiloxStream& stream) const override {
    int64_t rest = stream.Below<uint32_t>(total_);
    size_t id = 0;
    for (size_t step = std::bit_floor(sums_.size()); step > 0; step /= 2) {
      if (id + step >= sums_.size() || sums_[id + step] > rest) continue;
      id += step;
      rest -= sums_[id];
    }
    return static_cast<int64_t>(id);
  }
  float Probability(int64_t id) const override {
    return static_cast<float>(CountBefore(id + 1) - CountBefore(id)) / static_cast<float>(total_);
  }
  int64_t support() const override { return std::ssize(sums_) - 1; }

  bool learns() const override { return true; }
  void Learn(int64_t id) override {
    if (total_ == std::numeric_limits<int32_t>::max()) return;
    ++total_;
    for (int64_t i = id + 1; i < std::ssize(sums_); i += LowestBit(i)) ++sums_[i];
  }

 private:
  static int64_t LowestBit(uint64_t i) { return static_cast<int64_t>(i & -i); }

  int64_t CountBefore(int64_t id) const {
    int64_t count = 0;
    for (; id > 0; id -= LowestBit(id)) count += sums_[id];
    return count;
  }

  std::vector<int32_t> sums_;
  int64_t total_;
};

// A line for each word, whose last field after a comma is its count.
absl::StatusOr<std::vector<float>> ReadCounts(const std::string& path) {
  SLUICE_ASSIGN_OR_RETURN(std::string bytes, ReadFile(path));
  SLUICE_ASSIGN_OR_RETURN(const std::string text, WithContext(path, DecodeText(std::move(bytes))));
  std::vector<float> counts;
  int64_t number = 0;
  for (absl::string_view line : SplitLines(text)) {
    ++number;
    line = absl::StripAsciiWhitespace(line);
    const absl::string_view field = line.substr(line.rfind(',') + 1);
    if (!line.empty() && !absl::SimpleAtof(field, &counts.emplace_back())) {
      return InvalidArgument("%s: line %d ends in %s, which is not a count", path, number,
                             Quoted(field));
    }
  }
  return counts;
}

absl::StatusOr<std::vector<float>> UnigramCounts(const Attrs& attrs, const ReadableFiles& files) {
  const auto path = attrs.get<std::string>("vocab_file");
  auto listed = attrs.get<std::vector<float>>("unigrams");
  if (path.empty() == listed.empty()) {
    return InvalidArgument("it must have either unigrams or a vocab_file, and not both");
  }
  if (path.empty()) return listed;
  SLUICE_RETURN_IF_ERROR(files.Check(path));
  return ReadCounts(path);
}

// The weights of this shard's classes. The reserved ids come first, with none.
absl::StatusOr<std::vector<float>> UnigramWeights(const Attrs& attrs, const ReadableFiles& files) {
  SLUICE_ASSIGN_OR_RETURN(const std::vector<float> counts, UnigramCounts(attrs, files));
  const auto shards = attrs.get<int64_t>("num_shards");
  const auto shard = attrs.get<int64_t>("shard");
  const auto reserved = attrs.get<int64_t>("num_reserved_ids");
  if (shard >= shards) return InvalidArgument("shard is %d, but num_shards is %d", shard, shards);
  if (reserved > std::numeric_limits<int32_t>::max()) {
    return InvalidArgument("num_reserved_ids is %d, which is too many", reserved);
  }
  const int64_t reserved_here = (reserved / shards) + (shard < reserved % shards ? 1 : 0);
  SLUICE_RETURN_IF_ERROR(CheckRoomFor(reserved_here, "reserved ids", {sizeof(float)}));
  std::vector<float> weights(reserved_here);
  // TensorFlow numbers the words from this shard's count of reserved ids, not from that of all.
  int64_t id = std::ssize(weights);
  for (const float count : counts) {
    if (id++ % shards != shard) continue;
    weights.push_back(std::pow(count, attrs.get<float>("distortion")));
    if (!std::isfinite(weights.back()) || weights.back() < 0) {
      return InvalidArgument("a count of %g gives the weight %g", count, weights.back());
    }
  }
  return weights;
}

}  // namespace

DistributionOrError MakeLogUniform(const Attrs& attrs, const ReadableFiles& /*files*/) {
  return std::make_unique<LogUniformClasses>(attrs.get<int64_t>("range_max"));
}

DistributionOrError MakeUniform(const Attrs& attrs, const ReadableFiles& /*files*/) {
  return std::make_unique<UniformClasses>(attrs.get<int64_t>("range_max"));
}

DistributionOrError MakeLearned(const Attrs& attrs, const ReadableFiles& /*files*/) {
  const auto range = attrs.get<int64_t>("range_max");
  if (range >= std::numeric_limits<int32_t>::max()) {
    return InvalidArgument("range_max is %d, but must be less than 2^31 - 1", range);
  }
  SLUICE_RETURN_IF_ERROR(CheckRoomFor(range, "classes", {sizeof(int32_t)}));
  return std::make_unique<LearnedClasses>(range);
}

DistributionOrError MakeUnigram(const Attrs& attrs, const ReadableFiles& files) {
  SLUICE_ASSIGN_OR_RETURN(std::vector<float> weights, UnigramWeights(attrs, files));
  if (const auto range = attrs.get<int64_t>("range_max"); range != std::ssize(weights)) {
    return InvalidArgument("range_max is %d, but there are %d weights, with the reserved ids",
                           range, weights.size());
  }
  if (std::ranges::count(weights, 0) == std::ssize(weights)) {
    return InvalidArgument("every weight is 0");
  }
  return std::make_unique<UnigramClasses>(std::move(weights));
}

}  // namespace sluice::internal
