#include <cmath>

#include "op_check/plain_blocks.h"
#include "tests/kernels/reference.h"

namespace sluice::testing {
namespace {

using internal::BlockFormat;
using internal::kBlockFormats;

Tensor Encoded(const BlockFormat& format, absl::Span<const float> values) {
  return RunOp("BlockQuantize", {Tensor::Vector(values)}, {{"format", format.name}}).value();
}

Tensor Decoded(const BlockFormat& format, const Tensor& blocks) {
  return RunOp("BlockDequantize", {blocks}, {{"format", format.name}}).value();
}

TEST(BlockFormat, Q80IsAHalfAndThenBytes) {
  std::vector<float> values(32);
  std::vector<uint8_t> bytes(34);
  std::ranges::copy(std::array{254.0F, -3.0F, 1.0F}, values.begin());
  std::ranges::copy(std::array<uint8_t, 5>{0x00, 0x40, 127, 254, 1}, bytes.begin());
  EXPECT_THAT(RunOp("BlockQuantize", {Floats({32}, values)}, {{"format", "q8_0"}}),
              Gives(Tensor::Vector<uint8_t>(bytes)));
}

TEST(BlockFormat, EachDecodesAnyBytesAsItsDefinitionReads) {
  for (const BlockFormat& format : kBlockFormats) {
    const Tensor blocks = Random<uint8_t>({3 * format.bytes}, 0, 256);
    EXPECT_THAT(Decoded(format, blocks),
                TensorEq(Tensor::Vector<float>(DecodePlainly(format, blocks.values<uint8_t>()))))
        << format.name;
  }
}

TEST(BlockFormat, ThoseWithAFormulaGiveItsBytesAtTiesToo) {
  Dice dice(1);
  std::vector<float> values(160);  // The last block is zeros.
  std::generate_n(values.begin(), 128, [&] { return 0.5F * dice.Between(-16, 16); });
  for (const BlockFormat& format : kBlockFormats) {
    if (const auto bytes = EncodePlainly(format, values)) {
      EXPECT_THAT(Encoded(format, values), TensorEq(Tensor::Vector<uint8_t>(*bytes)))
          << format.name;
    }
  }
}

TEST(BlockFormat, EachKeepsZerosAndDoesNotHideWhatIsNotFinite) {
  for (const BlockFormat& format : kBlockFormats) {
    std::vector<float> values(format.values);
    EXPECT_THAT(Decoded(format, Encoded(format, values)), TensorEq(Tensor::Vector<float>(values)))
        << format.name;
    for (const float trouble : {NAN, -INFINITY}) {
      values.back() = trouble;
      const Tensor decoded = Decoded(format, Encoded(format, values));
      EXPECT_FALSE(std::isfinite(decoded.values<float>().back())) << format.name;
    }
  }
}

}  // namespace
}  // namespace sluice::testing
