// Kernels that decode and encode the rows of a table.
#include <cstring>

#include "kernels/block_formats/codec.h"
#include "kernels/block_formats/registration.h"
#include "kernels/indices.h"
#include "kernels/kernel_kit.h"
#include "kernels/via_float.h"

namespace sluice::internal {
namespace {

absl::Status DequantizeBlocks(KernelContext& c, const Codec& codec) {
  SLUICE_ASSIGN_OR_RETURN(Tensor* const y, c.AllocateOutput(0));
  const BlockFormat& format = codec.format();
  const auto* const blocks = Elements<uint8_t>(c.input(0));
  auto* const values = MutableElements<float>(*y);
  c.ParallelFor(y->size() / format.values, format.values, [&](int64_t begin, int64_t end) {
    codec.Decode(blocks + (begin * format.bytes), values + (begin * format.values),
                 (end - begin) * format.values);
  });
  return absl::OkStatus();
}

absl::Status QuantizeBlocks(KernelContext& c, const Codec& codec) {
  SLUICE_ASSIGN_OR_RETURN(const Tensor x, Converted(c, c.input(0), DType::kFloat));
  SLUICE_ASSIGN_OR_RETURN(Tensor* const y, c.AllocateOutput(0));
  const BlockFormat& format = codec.format();
  auto* const blocks = MutableElements<uint8_t>(*y);
  c.ParallelFor(x.size() / format.values, format.values * codec.cost_of_encoding(),
                [&](int64_t begin, int64_t end) {
                  codec.Encode(Elements<float>(x) + (begin * format.values),
                               blocks + (begin * format.bytes), (end - begin) * format.values);
                });
  return absl::OkStatus();
}

absl::Status GetTableRows(KernelContext& c, const Codec& codec) {
  const Tensor& table = c.input(0);
  SLUICE_ASSIGN_OR_RETURN(const Indices indices, Indices::FromInput(c, 1, table.dim(1)));
  SLUICE_ASSIGN_OR_RETURN(Tensor* const y, c.AllocateOutput(0));
  const int64_t picks = y->dim(1);
  const int64_t width = y->dim(2);
  const ConstElementPointer stored = Elements(table);
  auto* const values = MutableElements<float>(*y);
  c.ParallelFor(indices.size(), width, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      const int64_t row = (i / picks * table.dim(1)) + indices[i];
      codec.Decode(stored + (row * table.dim(2)), values + (i * width), width);
    }
  });
  return absl::OkStatus();
}

// For each list of indices and each row of a table, where the list names that row, or -1.
absl::StatusOr<Tensor> PlacesInLists(const KernelContext& c, int64_t table_rows) {
  const Shape& lists = c.input(2).shape();
  SLUICE_ASSIGN_OR_RETURN(const Indices indices, Indices::FromInput(c, 2, table_rows));
  SLUICE_ASSIGN_OR_RETURN(
      Tensor places, Tensor::Allocate(DType::kInt64, {lists.dim(0), lists.dim(1), table_rows}));
  auto* const place_of = MutableElements<int64_t>(places);
  std::fill_n(place_of, places.size(), -1);
  for (int64_t i = 0; i < indices.size(); ++i) {
    int64_t& place = place_of[(i / lists.dim(2) * table_rows) + indices[i]];
    if (place >= 0) return InvalidArgument("a list of indices has row %d twice", indices[i]);
    place = i % lists.dim(2);
  }
  return places;
}

absl::Status SetTableRows(KernelContext& c, const Codec& codec) {
  const Tensor& rows = c.input(1);
  if (rows.size() == 0) return SetOutput(c, 0, c.TakeInput(0));
  const int64_t height = c.input(0).dim(2);
  const int64_t width = rows.dim(3);
  SLUICE_ASSIGN_OR_RETURN(const Tensor places, PlacesInLists(c, height));
  SLUICE_ASSIGN_OR_RETURN(Tensor* const y, c.AllocateOutput(0, {.may_reuse_inputs = {0}}));
  const int64_t row_bytes = codec.format().BytesOf(width);
  const auto* const from = Elements<uint8_t>(c.input(0));
  auto* const to = MutableElements<uint8_t>(*y);
  const auto write_rows = [&](int64_t begin, int64_t end) {
    for (int64_t row = begin; row < end; ++row) {
      const int64_t table = row / height;
      const int64_t list = (table / rows.dim(1) % places.dim(0) * places.dim(1)) +
                           (table % rows.dim(1) % places.dim(1));
      const int64_t place = Elements<int64_t>(places)[(list * height) + (row % height)];
      if (place >= 0) {
        codec.Encode(Elements<float>(rows) + (((table * rows.dim(2)) + place) * width),
                     to + (row * row_bytes), width);
      } else if (from != to) {
        std::memcpy(to + (row * row_bytes), from + (row * row_bytes), row_bytes);
      }
    }
  };
  c.ParallelFor(y->shape().num_elements(0, 3), width * codec.cost_of_encoding(), write_rows);
  return absl::OkStatus();
}

class CodecKernel final : public Kernel {
 public:
  using Function = absl::Status (*)(KernelContext&, const Codec&);

  CodecKernel(Function function, const Codec& codec) : function_(function), codec_(codec) {}
  absl::Status Compute(KernelContext& c) const override { return function_(c, codec_); }

 private:
  Function function_;
  Codec codec_;
};

}  // namespace

void RegisterBlockFormatKernels(KernelRegistry& kernels) {
  const auto add = [&](const char* op, CodecKernel::Function function, bool is_table) {
    kernels.Add(op, {}, [=](const KernelSetup& setup) -> absl::StatusOr<std::unique_ptr<Kernel>> {
      const DType stored = is_table ? setup.attrs.get<DType>("T") : DType::kUInt8;
      SLUICE_ASSIGN_OR_RETURN(const Codec codec, Codec::For(stored, setup.attrs));
      return std::make_unique<CodecKernel>(function, codec);
    });
  };
  add("BlockDequantize", DequantizeBlocks, /*is_table=*/false);
  add("BlockQuantize", QuantizeBlocks, /*is_table=*/false);
  add("GetRows", GetTableRows, /*is_table=*/true);
  add("SetRows", SetTableRows, /*is_table=*/true);
}

}  // namespace sluice::internal
