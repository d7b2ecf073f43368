#include "core/wire/compact_tensor.h"

#include <string>
#include <utility>

#include "core/memory/memory_budget.h"
#include "core/wire/tensor_proto.h"
#include "core/words.h"
#include "sluice/status.h"

namespace sluice::internal {
namespace {

// What sets a compact tensor apart from an OpaqueAttr that is at fault.
constexpr const char* kCompactMark = "a large tensor that repeats its last value";
// Up to this many bytes of repeats, a tensor is filled at once.
constexpr int64_t kMostBytesFilled = 16 << 10;

int64_t BytesPerRepeat(const proto::TensorProto& tensor, DType dtype) {
  const size_t text = tensor.string_val().empty() ? 0 : tensor.string_val().rbegin()->size();
  return static_cast<int64_t>(DTypeSize(dtype) + text);
}

absl::Status CheckRoomForWhole(const proto::TensorProto& tensor) {
  SLUICE_ASSIGN_OR_RETURN(const DType dtype, FromProto(tensor.dtype()));
  SLUICE_ASSIGN_OR_RETURN(const Shape shape, ShapeOfTensor(tensor));
  return CheckRoomFor(shape.num_elements(), "elements", {BytesPerRepeat(tensor, dtype)});
}

std::optional<proto::AttrValue> CompactFormIn(const AttrValue& value) {
  const auto* opaque = value.get_if<OpaqueAttr>();
  proto::AttrValue stored;
  if (opaque == nullptr || opaque->problem != kCompactMark) return std::nullopt;
  stored.ParseFromString(opaque->serialized);
  return stored;
}

}  // namespace

absl::StatusOr<AttrValue> DecodeTensorAttr(const proto::AttrValue& value) {
  const proto::TensorProto& tensor = value.tensor();
  SLUICE_ASSIGN_OR_RETURN(const DType dtype, FromProto(tensor.dtype()));
  SLUICE_ASSIGN_OR_RETURN(const Shape shape, ShapeOfTensor(tensor));
  const int64_t listed = CountListedElements(tensor);
  const int64_t repeats = tensor.tensor_content().empty() ? shape.num_elements() - listed : 0;
  const int64_t bytes_each = BytesPerRepeat(tensor, dtype);
  if (bytes_each == 0 || repeats <= kMostBytesFilled / bytes_each) return FromProto(tensor);

  // Without a limit on loading, its size is no fault until a run needs it.
  if (MemoryBudget::current() != nullptr) SLUICE_RETURN_IF_ERROR(CheckRoomForWhole(tensor));
  // The values that are listed can be checked without the rest.
  proto::TensorProto head = tensor;
  *head.mutable_tensor_shape() = ToProto(PartialShape({listed}));
  SLUICE_RETURN_IF_ERROR(FromProto(head));
  return OpaqueAttr{.serialized = value.SerializeAsString(), .problem = kCompactMark};
}

std::optional<CompactTensor> CompactTensor::In(const AttrValue& value) {
  const std::optional<proto::AttrValue> stored = CompactFormIn(value);
  if (!stored) return std::nullopt;
  return CompactTensor{FromProto(stored->tensor().dtype()).value(),
                       ShapeOfTensor(stored->tensor()).value()};
}

absl::Status ExpandCompactTensors(Attrs& attrs) {
  for (const auto& [name, value] : attrs) {
    const std::optional<proto::AttrValue> stored = CompactFormIn(value);
    if (!stored) continue;
    SLUICE_RETURN_IF_ERROR(
        WithContext("attr " + Quoted(name), CheckRoomForWhole(stored->tensor())));
    SLUICE_ASSIGN_OR_RETURN(Tensor whole,
                            WithContext("attr " + Quoted(name), FromProto(stored->tensor())));
    attrs.Set(name, std::move(whole));  // It is there already, so no entry moves.
  }
  return absl::OkStatus();
}

}  // namespace sluice::internal
