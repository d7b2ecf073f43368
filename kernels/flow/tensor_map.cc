// Kernels on maps from tensors to tensors. A map that nothing else holds is changed in place.

#include <map>
#include <numeric>

#include <absl/strings/str_cat.h>

#include "kernels/flow/registration.h"
#include "kernels/flow/sequence.h"
#include "kernels/kernel_kit.h"

namespace sluice::internal {
namespace {

// The keys and the values are in sequences, which can lie in one another to any depth.
class TensorMap final : public SummableVariant {
 public:
  int64_t size() const { return std::ssize(slots_); }
  bool Has(const Tensor& key) const { return slots_.contains(Spelling(key)); }

  absl::StatusOr<Tensor> Find(const Tensor& key) const {
    SLUICE_RETURN_IF_ERROR(CheckHas(key));
    return values_.item(slots_.at(Spelling(key)));
  }

  absl::Status Insert(const Tensor& key, Tensor value) {
    const auto [entry, is_new] = slots_.try_emplace(Spelling(key), keys_.size());
    if (!is_new) return values_.Set(entry->second, std::move(value));
    SLUICE_RETURN_IF_ERROR(keys_.Append(key));
    return values_.Append(std::move(value));
  }

  // The last entry moves into the gap.
  absl::Status Erase(const Tensor& key) {
    SLUICE_RETURN_IF_ERROR(CheckHas(key));
    const int64_t slot = slots_.at(Spelling(key));
    const int64_t last = size() - 1;
    slots_.at(Spelling(keys_.item(last))) = slot;
    slots_.erase(Spelling(key));
    for (Sequence* const column : {&keys_, &values_}) {
      SLUICE_RETURN_IF_ERROR(column->Set(slot, column->item(last)));
      SLUICE_RETURN_IF_ERROR(column->Resize(last));
    }
    return absl::OkStatus();
  }

  absl::StatusOr<Tensor> StackKeys(DType dtype) const {
    if (size() == 0) return InvalidArgument("the map is empty, so its keys have no shape");
    Sequence keys(dtype, PartialShape::Unknown());
    for (int64_t i = 0; i < size(); ++i) SLUICE_RETURN_IF_ERROR(keys.Append(keys_.item(i)));
    std::vector<int64_t> all(size());
    std::iota(all.begin(), all.end(), 0);
    return keys.Stack(all, PartialShape::Unknown());
  }

  // A key that is absent stands for zeros.
  absl::StatusOr<ResourcePtr> Zeros() const override { return std::make_shared<TensorMap>(); }

  absl::StatusOr<ResourcePtr> Plus(const KernelContext& c, const SummableVariant& other,
                                   int depth) const override {
    const auto* terms = dynamic_cast<const TensorMap*>(&other);
    if (terms == nullptr) return InvalidArgument("a map can be added only to a map");
    auto sums = std::make_shared<TensorMap>(*this);
    for (int64_t i = 0; i < terms->size(); ++i) {
      const Tensor& key = terms->keys_.item(i);
      SLUICE_ASSIGN_OR_RETURN(Tensor sum, AddValues(c, Has(key) ? *Find(key) : Tensor(),
                                                    terms->values_.item(i), depth));
      SLUICE_RETURN_IF_ERROR(sums->Insert(key, std::move(sum)));
    }
    return sums;
  }

 private:
  // Equal for equal keys.
  static std::string Spelling(const Tensor& key) {
    std::string text = absl::StrCat(DTypeName(key.dtype()), key.shape().ToString());
    if (key.dtype() != DType::kString) return text.append(Elements<char>(key), key.byte_size());
    for (const std::string& word : key.values<std::string>()) {
      absl::StrAppend(&text, word.size(), ":", word);
    }
    return text;
  }

  absl::Status CheckHas(const Tensor& key) const {
    return Has(key) ? absl::OkStatus() : InvalidArgument("the map has no key %s", key.ToString());
  }

  std::map<std::string, int64_t> slots_;
  Sequence keys_{DType::kInvalid, PartialShape::Unknown()};
  Sequence values_{DType::kInvalid, PartialShape::Unknown()};
};

absl::StatusOr<TensorMap*> MapIn(const Tensor& variant) {
  if (auto* map = dynamic_cast<TensorMap*>(ResourceOf(variant, DType::kVariant))) return map;
  return InvalidArgument("its input is not a map");
}

absl::Status MakeMap(KernelContext& c) {
  return SetOutput(c, 0, MakeHandle(std::make_shared<TensorMap>(), DType::kVariant));
}

// With a value, the key is inserted, and without one erased.
absl::Status ChangeMap(KernelContext& c) {
  Tensor variant = c.TakeInput(0);
  SLUICE_ASSIGN_OR_RETURN(TensorMap * map, MapIn(variant));
  if (!HoldsAlone(variant)) {
    auto copy = std::make_shared<TensorMap>(*map);
    map = copy.get();
    SLUICE_ASSIGN_OR_RETURN(variant, MakeHandle(std::move(copy), DType::kVariant));
  }
  SLUICE_RETURN_IF_ERROR(c.num_inputs() > 2 ? map->Insert(c.input(1), c.TakeInput(2))
                                            : map->Erase(c.input(1)));
  return SetOutput(c, 0, std::move(variant));
}

template <absl::StatusOr<Tensor> (*kRead)(KernelContext&, const TensorMap&)>
absl::Status ReadMap(KernelContext& c) {
  SLUICE_ASSIGN_OR_RETURN(const TensorMap* const map, MapIn(c.input(0)));
  return SetOutput(c, 0, kRead(c, *map));
}

absl::StatusOr<Tensor> CountKeys(KernelContext& /*c*/, const TensorMap& map) {
  return IntegerTensor(DType::kInt32, {}, {map.size()});
}

absl::StatusOr<Tensor> TellIfHasKey(KernelContext& c, const TensorMap& map) {
  return Tensor::Scalar(map.Has(c.input(1)));
}

absl::StatusOr<Tensor> ValueOfKey(KernelContext& c, const TensorMap& map) {
  SLUICE_ASSIGN_OR_RETURN(Tensor value, map.Find(c.input(1)));
  if (value.dtype() == OutputType(c, 0)) return value;
  return InvalidArgument("the key's value is %s, not %s", value.dtype(), OutputType(c, 0));
}

absl::StatusOr<Tensor> AllKeys(KernelContext& c, const TensorMap& map) {
  return map.StackKeys(OutputType(c, 0));
}

}  // namespace

void RegisterTensorMapKernels(KernelRegistry& kernels) {
  kernels.Add("EmptyTensorMap", MakeMap);
  kernels.Add("TensorMapInsert", ChangeMap);
  kernels.Add("TensorMapErase", ChangeMap);
  kernels.Add("TensorMapSize", ReadMap<CountKeys>);
  kernels.Add("TensorMapHasKey", ReadMap<TellIfHasKey>);
  kernels.Add("TensorMapLookup", ReadMap<ValueOfKey>);
  kernels.Add("TensorMapStackKeys", ReadMap<AllKeys>);
}

}  // namespace sluice::internal
