// float16 and bfloat16.
#include "kernels/loops/isa/codecs/codecs.h"
#include "kernels/loops/isa/codecs/halves.h"

namespace sluice::internal::SLUICE_ISA {
namespace {

constexpr int64_t kNarrowBytes = 2;
constexpr int kFloatsAtOnce = 512;

Vector<float> FromBFloats(Shorts x) {
  return FloatsWithBits(__builtin_convertvector(x, Words) << 16);
}

// Ties go to even, and NaN stays NaN.
Shorts ToBFloats(Vector<float> x) {
  const Words upper = BitsOf(x) >> 16;
  const Words rounded = (BitsOf(x) + 0x7FFF + (upper & 1)) >> 16;
  // NOLINTNEXTLINE(misc-redundant-expression)
  return __builtin_convertvector(x != x ? upper | 0x40 : rounded, Shorts);
}

// Converts `count` elements by `kConvert`, which takes kLanes<float> of them.
template <typename From, typename To, To (*kConvert)(From)>
[[gnu::flatten]] void ConvertVectors(const void* from, void* to, int64_t count) {
  const auto* in = static_cast<const char*>(from);
  auto* out = static_cast<char*>(to);
  for (; count >= kLanes<float>; count -= kLanes<float>, in += sizeof(From), out += sizeof(To)) {
    WriteUnaligned(kConvert(ReadUnaligned<From>(in)), out);
  }
  if (count == 0) return;
  From rest = {};
  std::memcpy(&rest, in, count * sizeof(rest[0]));
  const To converted = kConvert(rest);
  std::memcpy(out, &converted, count * sizeof(converted[0]));
}

template <Vector<float> (*kWiden)(Shorts), Shorts (*kNarrow)(Vector<float>)>
constexpr CodecLoop kNarrowCodec = {
    [](const void* stored, float* values, int64_t count) {
      ConvertVectors<Shorts, Vector<float>, kWiden>(stored, values, count);
    },
    [](const float* values, void* stored, int64_t count) {
      ConvertVectors<Vector<float>, Shorts, kNarrow>(values, stored, count);
    }};

CodecLoop NarrowCodecOf(DType dtype) {
  return dtype == DType::kHalf ? kNarrowCodec<FromHalves, ToHalves>
                               : kNarrowCodec<FromBFloats, ToBFloats>;
}

}  // namespace

void MapAsFloats(DType dtype, UnaryLoop loop, const void* x, void* y, int64_t count) {
  const CodecLoop codec = NarrowCodecOf(dtype);
  alignas(kVectorBytes) Several<float, kFloatsAtOnce> values;
  for (int64_t done = 0; done < count; done += kFloatsAtOnce) {
    const int64_t size = Least(kFloatsAtOnce, count - done);
    codec.decode(static_cast<const char*>(x) + (done * kNarrowBytes), values, size);
    loop.run(values, values, size);
    codec.encode(values, static_cast<char*>(y) + (done * kNarrowBytes), size);
  }
}

void ZipAsFloats(DType dtype, BinaryLoop loop, const void* x, int64_t x_step, const void* y,
                 int64_t y_step, void* z, int64_t count) {
  const CodecLoop codec = NarrowCodecOf(dtype);
  alignas(kVectorBytes) Several<Several<float, kFloatsAtOnce>, 3> values;
  for (int64_t done = 0; done < count; done += kFloatsAtOnce) {
    const int64_t size = Least(kFloatsAtOnce, count - done);
    const auto widen = [&](const void* operand, int64_t step, float* to) {
      codec.decode(static_cast<const char*>(operand) + (done * step * kNarrowBytes), to,
                   step == 0 ? 1 : size);
      return to;
    };
    loop.run(widen(x, x_step, values[0]), x_step, widen(y, y_step, values[1]), y_step, values[2],
             size);
    codec.encode(values[2], static_cast<char*>(z) + (done * kNarrowBytes), size);
  }
}

void ListNarrowCodecs(LoopSink& sink) {
  sink.Add("Cast", DType::kHalf, NarrowCodecOf(DType::kHalf));
  sink.Add("Cast", DType::kBFloat16, NarrowCodecOf(DType::kBFloat16));
  sink.Add("bf16", DType::kUInt8, NarrowCodecOf(DType::kBFloat16));
}

}  // namespace sluice::internal::SLUICE_ISA
