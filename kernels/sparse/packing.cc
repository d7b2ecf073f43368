// Kernels that pack a sparse tensor into strings, variants or a number, so that it can travel as a
// dense one, and those that unpack a batch of them.
#include <map>
#include <mutex>

#include "core/state/variable_store.h"
#include "core/tensor/resource.h"
#include "core/wire/tensor_bytes.h"
#include "kernels/indices.h"
#include "kernels/kernel_kit.h"
#include "kernels/sparse/registration.h"
#include "kernels/sparse/sparse.h"
#include "kernels/sparse/sparse_part.h"

namespace sluice::internal {
namespace {

// The input itself if `by_rows` is false; otherwise each of its rows, without the first axis.
absl::StatusOr<std::vector<Sparse>> ItemsOf(const KernelContext& c, bool by_rows) {
  SLUICE_ASSIGN_OR_RETURN(const Sparse x, Sparse::FromInputs(c));
  if (!by_rows) return std::vector{x};
  SLUICE_RETURN_IF_ERROR(x.points.CheckInside(x.shape, InputName(c, 0)));
  SLUICE_RETURN_IF_ERROR(x.points.CheckRising(InputName(c, 0)));
  SLUICE_RETURN_IF_ERROR(CheckRoomFor(x.shape.front(), "rows", {4, sizeof(Sparse)}));
  const Sparse inner = {.points = x.points.Along(PlacesBetween(1, x.points.rank())),
                        .values = x.values,
                        .shape = SubDims(x.shape, 1)};
  std::vector<Sparse> rows(x.shape.front());
  for (int64_t row = 0, end = 0; row < std::ssize(rows); ++row) {
    const int64_t first = end;
    while (end < x.points.size() && x.points[end][0] == row) ++end;
    SLUICE_ASSIGN_OR_RETURN(rows[row], inner.Take(PlacesBetween(first, end)));
  }
  return rows;
}

// Sets the outputs to a sparse tensor that has an item at each place of `batch`, and that is as
// large as the largest along each of their axes.
absl::Status SetStacked(KernelContext& c, const Dims& batch, absl::Span<const Sparse> items) {
  if (items.empty()) return InvalidArgument("the batch is empty, so the result has no known rank");
  Dims inner = items.front().shape;
  Points points(std::ssize(batch) + std::ssize(inner));
  std::vector<Tensor> values;
  Dims place = batch;
  for (const Sparse& item : items) {
    if (item.values.dtype() != OutputType(c, 1) || item.shape.size() != inner.size()) {
      return InvalidArgument("sparse tensor %d is %s of rank %d, but must be %s of rank %d",
                             values.size(), item.values.dtype(), item.shape.size(),
                             OutputType(c, 1), inner.size());
    }
    std::ranges::transform(inner, item.shape, inner.begin(), std::ranges::max);
    WriteCoordinates(batch, std::ssize(values), place.data());
    for (int64_t i = 0; i < item.points.size(); ++i) points.Add(place, item.points[i]);
    values.push_back(item.values);
  }
  SLUICE_ASSIGN_OR_RETURN(const Tensor joined, Joined(OutputType(c, 1), values));
  return Sparse{std::move(points), joined, JoinDims({batch, inner})}.SetOutputs(c);
}

absl::Status PackPart(const absl::StatusOr<Tensor>& part, Tensor& packed, int64_t place) {
  SLUICE_RETURN_IF_ERROR(part);
  if (packed.dtype() == DType::kString) {
    SLUICE_ASSIGN_OR_RETURN(MutableElements<std::string>(packed)[place],
                            TensorToProtoBytes(*part, StringLayout::kPacked));
    return absl::OkStatus();
  }
  const auto holder = std::make_shared<SparsePart>();
  SLUICE_ASSIGN_OR_RETURN(holder->tensor, part->Clone());
  MutableElements<ResourcePtr>(packed)[place] = holder;
  return absl::OkStatus();
}

absl::StatusOr<Tensor> UnpackPart(const Tensor& packed, int64_t place) {
  if (packed.dtype() == DType::kString) {
    return WithContext(absl::StrFormat("string %d", place),
                       TensorFromProtoBytes(Elements<std::string>(packed)[place]));
  }
  const auto* holder = dynamic_cast<const SparsePart*>(Elements<ResourcePtr>(packed)[place].get());
  if (holder == nullptr) return InvalidArgument("variant %d is no part of a sparse tensor", place);
  return holder->tensor;
}

absl::Status PackSparse(KernelContext& c, bool by_rows) {
  SLUICE_ASSIGN_OR_RETURN(const std::vector<Sparse> items, ItemsOf(c, by_rows));
  SLUICE_ASSIGN_OR_RETURN(
      Tensor* const packed,
      c.AllocateOutputOfShape(0, by_rows ? Shape{std::ssize(items), 3} : Shape{3}));
  for (int64_t place = 0; const Sparse& item : items) {
    SLUICE_RETURN_IF_ERROR(PackPart(item.points.ToTensor(), *packed, place++));
    SLUICE_RETURN_IF_ERROR(PackPart(item.values, *packed, place++));
    SLUICE_RETURN_IF_ERROR(PackPart(IntegerVector(DType::kInt64, item.shape), *packed, place++));
  }
  return absl::OkStatus();
}

absl::Status UnpackSparse(KernelContext& c) {
  const Tensor& packed = c.input(0);
  std::vector<Sparse> items(packed.size() / 3);
  for (int64_t place = 0; Sparse & item : items) {
    SLUICE_ASSIGN_OR_RETURN(const Tensor indices, UnpackPart(packed, place++));
    SLUICE_ASSIGN_OR_RETURN(const Tensor values, UnpackPart(packed, place++));
    SLUICE_ASSIGN_OR_RETURN(const Tensor shape, UnpackPart(packed, place++));
    SLUICE_ASSIGN_OR_RETURN(item, Sparse::FromParts(indices, values, shape));
  }
  return SetStacked(c, SubDims(packed.shape().dims(), 0, packed.rank() - 1), items);
}

// Sparse tensors that have been left with the session, by number.
struct SparseStore final : Resource {
  std::mutex mutex;  // Guards the rest.
  std::map<int64_t, Sparse> items;
  int64_t next_number = 0;
};

absl::Status Deposit(KernelContext& c, SparseStore& store, bool by_rows) {
  SLUICE_ASSIGN_OR_RETURN(std::vector<Sparse> items, ItemsOf(c, by_rows));
  SLUICE_ASSIGN_OR_RETURN(Tensor* const numbers,
                          c.AllocateOutputOfShape(0, by_rows ? Shape{std::ssize(items)} : Shape()));
  const std::scoped_lock lock(store.mutex);
  for (auto* number = MutableElements<int64_t>(*numbers); Sparse & item : items) {
    SLUICE_ASSIGN_OR_RETURN(item.values, item.values.Clone());  // A feed may be borrowed.
    store.items[store.next_number] = std::move(item);
    *number++ = store.next_number++;
  }
  return absl::OkStatus();
}

absl::Status Withdraw(KernelContext& c, SparseStore& store) {
  std::vector<Sparse> items;
  const std::scoped_lock lock(store.mutex);
  for (const int64_t number : c.input(0).values<int64_t>()) {
    auto entry = store.items.extract(number);
    if (!entry)
      return InvalidArgument("no sparse tensor has the handle %d, or it was taken", number);
    items.push_back(std::move(entry.mapped()));
  }
  return SetStacked(c, {std::ssize(items)}, items);
}

class SparseStoreKernel final : public Kernel {
 public:
  using Action = absl::Status (*)(KernelContext&, SparseStore&);

  SparseStoreKernel(Action action, const KernelSetup& setup)
      : action_(action),
        store_(setup.variables.FindOrCreate<SparseStore>(setup.node_name, setup.attrs)) {}

  absl::Status Compute(KernelContext& c) const override { return action_(c, *store_); }

 private:
  Action action_;
  std::shared_ptr<SparseStore> store_;
};

}  // namespace

void RegisterSparsePackingKernels(KernelRegistry& kernels) {
  using Context = KernelContext&;
  kernels.Add("SerializeSparse", [](Context c) { return PackSparse(c, /*by_rows=*/false); });
  kernels.Add("SerializeManySparse", [](Context c) { return PackSparse(c, /*by_rows=*/true); });
  kernels.Add("DeserializeSparse", UnpackSparse);
  kernels.Add("DeserializeManySparse", UnpackSparse);
  const auto add = [&](const char* op, SparseStoreKernel::Action action) {
    kernels.Add(op, {}, [action](const KernelSetup& setup) {
      return std::make_unique<SparseStoreKernel>(action, setup);
    });
  };
  add("AddSparseToTensorsMap",
      [](Context c, SparseStore& store) { return Deposit(c, store, /*by_rows=*/false); });
  add("AddManySparseToTensorsMap",
      [](Context c, SparseStore& store) { return Deposit(c, store, /*by_rows=*/true); });
  add("TakeManySparseFromTensorsMap", Withdraw);
}

}  // namespace sluice::internal
