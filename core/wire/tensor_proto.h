// Tensors and shapes to and from their wire forms.
#pragma once

#include <absl/status/statusor.h>

#include "proto/sluice_graph.pb.h"
#include "sluice/shape.h"
#include "sluice/tensor.h"

namespace sluice::internal {

absl::StatusOr<DType> FromProto(proto::DataType dtype);
absl::StatusOr<PartialShape> FromProto(const proto::TensorShapeProto& shape);
absl::StatusOr<Shape> ShapeOfTensor(const proto::TensorProto& tensor);
absl::StatusOr<Tensor> FromProto(const proto::TensorProto& tensor);
// How many elements it lists. FromProto fills in the rest.
int64_t CountListedElements(const proto::TensorProto& tensor);

inline proto::DataType ToProto(DType dtype) { return static_cast<proto::DataType>(dtype); }
proto::TensorShapeProto ToProto(const PartialShape& shape);
proto::TensorProto ToProto(const Tensor& tensor);

}  // namespace sluice::internal
