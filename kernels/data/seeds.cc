#include "kernels/data/seeds.h"

#include <farmhash.h>

#include "kernels/data/registration.h"
#include "kernels/kernel_kit.h"

namespace sluice::internal {
namespace {

// It has the outputs of an op that makes a resource, and perhaps a deleter, which does nothing.
absl::Status GiveResource(KernelContext& c, ResourcePtr resource) {
  if (c.num_outputs() > 1) SLUICE_RETURN_IF_ERROR(SetOutput(c, 1, MakeHandle({}, DType::kVariant)));
  return SetOutput(c, 0, MakeHandle(std::move(resource)));
}

absl::Status MakeSeedSource(KernelContext& c) {
  const SeededWords words = SeededWords::OrRandom(ToInteger(c.input(0)), ToInteger(c.input(1)));
  const bool differs_each_time = c.num_inputs() < 3 || c.input(2).scalar<bool>();
  return GiveResource(c, std::make_shared<SeedSource>(words, differs_each_time));
}

// A dataset that is given it keeps its state itself.
absl::Status MakeStandIn(KernelContext& c) { return GiveResource(c, std::make_shared<Resource>()); }

}  // namespace

SeededWords SeededWords::OrRandom(uint64_t seed, uint64_t seed2) {
  if (seed != 0 || seed2 != 0) return {seed, seed2};
  PhiloxStream entropy = PhiloxStream::FromEntropy();
  return {entropy.Next64(), entropy.Next64()};
}

void SeededWords::Keep(Archive& archive) {
  constexpr uint64_t kWordsPerBlock = std::tuple_size_v<PhiloxStream::Block>;
  archive(seed_, seed2_, taken_);
  stream_ = Start().Ahead(taken_ / kWordsPerBlock);
  for (uint64_t i = 0; i < taken_ % kWordsPerBlock; ++i) stream_.Next32();
}

void SeedSource::Attach(Dataset& dataset, const Site& site, bool differs_each_time) {
  const Tensor given = dataset.Argument("seed_generator");
  if (dynamic_cast<SeedSource*>(ResourceOf(given)) != nullptr) {
    dataset.state = std::static_pointer_cast<SeedSource>(*Elements<ResourcePtr>(given));
    return;
  }
  auto seed = static_cast<uint64_t>(dataset.Integer("seed"));
  const auto seed2 = static_cast<uint64_t>(dataset.Integer("seed2"));
  // Replicas can divide the elements among them only if all see the same order.
  if (seed == 0 && seed2 == 0 && site.services.shard().count > 1) {
    seed = util::Fingerprint64(dataset.node->name);
  }
  dataset.state =
      std::make_shared<SeedSource>(SeededWords::OrRandom(seed, seed2), differs_each_time);
}

SeededWords SeedSource::NextOf(const Dataset& dataset) {
  auto& source = static_cast<SeedSource&>(*dataset.state);
  const std::scoped_lock lock(source.mutex_);
  if (!source.differs_each_time_) return source.words_;
  const uint32_t seed = source.words_.Next();
  return {seed, source.words_.Next()};
}

void SeedSource::Keep(Archive& archive) {
  const std::scoped_lock lock(mutex_);
  archive(words_);
}

void RegisterSeedKernels(KernelRegistry& kernels) {
  kernels.Add("AnonymousSeedGenerator", MakeSeedSource);
  kernels.Add("AnonymousRandomSeedGenerator", MakeSeedSource);
  for (const char* op : {"AnonymousMemoryCache", "DummyMemoryCache", "DummySeedGenerator"}) {
    kernels.Add(op, MakeStandIn);
  }
}

}  // namespace sluice::internal
