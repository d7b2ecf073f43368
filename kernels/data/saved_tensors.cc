// How the tensors in a pipeline's buffers go into a checkpoint.
#include "core/tensor/resource.h"
#include "kernels/data/dataset.h"
#include "kernels/data/stages/stages.h"
#include "kernels/kernel_kit.h"
#include "kernels/ragged/ragged_variant.h"
#include "kernels/sparse/sparse_part.h"

namespace sluice::internal {
namespace {

// The numbers are in checkpoints.
enum class VariantKind : uint8_t { kSparsePart = 1, kRagged = 2, kWindow = 3 };

constexpr int kDeepestVariant = 16;

struct VariantParts {
  VariantKind kind = VariantKind::kSparsePart;
  Tuple tensors;
  int64_t width = 1;  // Of a window's elements.
};

absl::StatusOr<VariantParts> TakeApart(const Resource* variant) {
  if (const auto* part = dynamic_cast<const SparsePart*>(variant)) {
    return VariantParts{VariantKind::kSparsePart, {part->tensor}};
  }
  if (const auto* held = dynamic_cast<const RaggedVariant*>(variant)) {
    Tuple tensors;
    for (const RowSplits& level : held->ragged.levels) {
      SLUICE_ASSIGN_OR_RETURN(tensors.emplace_back(), level.ToTensor(DType::kInt64));
    }
    tensors.push_back(held->ragged.values);
    return VariantParts{VariantKind::kRagged, std::move(tensors)};
  }
  if (const auto* dataset = dynamic_cast<const Dataset*>(variant);
      dataset != nullptr && dataset->stage == &kListStage) {
    return VariantParts{VariantKind::kWindow, dataset->arguments, dataset->list_width};
  }
  return Unimplemented("its buffers hold a kind of handle or variant that cannot be saved");
}

absl::StatusOr<ResourcePtr> RaggedOf(const Tuple& tensors) {
  Ragged ragged = {std::vector<RowSplits>(tensors.size() - 1), tensors.back()};
  int64_t items = ragged.values.rank() > 0 ? ragged.values.dim(0) : -1;
  for (auto level = std::ssize(ragged.levels) - 1; level >= 0; --level) {
    const Tensor& starts = tensors[level];
    if (starts.dtype() != DType::kInt64 || starts.rank() != 1) return nullptr;
    SLUICE_ASSIGN_OR_RETURN(ragged.levels[level], RowSplits::Of(starts, items, "a saved level"));
    items = ragged.levels[level].rows();
  }
  return std::make_shared<RaggedVariant>(std::move(ragged));
}

// Null if the parts make nothing.
absl::StatusOr<ResourcePtr> PutTogether(VariantParts parts) {
  if (parts.width < 1) return nullptr;
  if (parts.kind == VariantKind::kWindow)
    return ListDatasetOf(std::move(parts.tensors), parts.width);
  if (parts.tensors.empty()) return nullptr;
  if (parts.kind == VariantKind::kRagged) return RaggedOf(parts.tensors);
  auto part = std::make_shared<SparsePart>();
  part->tensor = parts.tensors.front();
  return part;
}

void KeepTensor(Archive& archive, Tensor& tensor, int depth);

// NOLINTNEXTLINE(misc-no-recursion): the depth is limited.
void KeepVariant(Archive& archive, ResourcePtr& variant, int depth) {
  absl::StatusOr<VariantParts> parts =
      archive.is_loading() ? VariantParts() : TakeApart(variant.get());
  archive.Fail(parts.status());
  archive.Require(depth < kDeepestVariant);
  if (!archive.ok()) return;
  parts->kind = static_cast<VariantKind>(archive.Number(static_cast<int64_t>(parts->kind)));
  archive(parts->width);
  parts->tensors.resize(archive.Count(parts->tensors.size()));
  for (Tensor& tensor : parts->tensors) KeepTensor(archive, tensor, depth + 1);
  if (!archive.is_loading() || !archive.ok()) return;
  variant = PutTogether(*std::move(parts)).value_or(nullptr);
  archive.Require(variant != nullptr);
}

// NOLINTNEXTLINE(misc-no-recursion): see above.
void KeepTensor(Archive& archive, Tensor& tensor, int depth) {
  const auto dtype = static_cast<DType>(archive.Number(static_cast<int64_t>(tensor.dtype())));
  Dims dims = tensor.shape().dims();
  archive(dims);
  const Shape shape(dims);
  const auto adopt = [&](absl::StatusOr<Tensor> loaded) {
    archive.Fail(loaded.status());
    tensor = std::move(loaded).value_or(Tensor());
  };
  if (IsPlain(dtype)) {
    const std::string bytes =
        archive.Bytes({static_cast<const char*>(tensor.data()), tensor.byte_size()});
    if (archive.is_loading()) adopt(TensorFromBytes(dtype, shape, bytes));
    return;
  }
  archive.Require(archive.Count(tensor.size()) == static_cast<size_t>(shape.num_elements()));
  if (archive.is_loading() && archive.ok()) adopt(Tensor::Allocate(dtype, shape));
  for (int64_t i = 0; i < tensor.size() && archive.ok(); ++i) {
    // A tensor that is saved may be shared, so it is only read.
    if (dtype == DType::kString) {
      std::string text = archive.Bytes(Elements<std::string>(tensor)[i]);
      if (archive.is_loading()) MutableElements<std::string>(tensor)[i] = std::move(text);
    } else {
      ResourcePtr variant = Elements<ResourcePtr>(tensor)[i];
      KeepVariant(archive, variant, depth);
      if (archive.is_loading()) MutableElements<ResourcePtr>(tensor)[i] = std::move(variant);
    }
  }
}

}  // namespace

void Keep(Archive& archive, Tensor& tensor) { KeepTensor(archive, tensor, 0); }

}  // namespace sluice::internal
