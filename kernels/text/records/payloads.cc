// Kernels on what a record carries in a string: a whole tensor, or compressed bytes.
#include <isa-l/igzip_lib.h>

#include "core/threads/run_limits.h"
#include "core/wire/tensor_bytes.h"
#include "kernels/text/map_strings.h"
#include "kernels/text/registration.h"

namespace sluice::internal {
namespace {

absl::Status SerializeInput(KernelContext& c) {
  SLUICE_ASSIGN_OR_RETURN(Tensor* const output, c.AllocateOutput(0));
  SLUICE_ASSIGN_OR_RETURN(*MutableElements<std::string>(*output),
                          TensorToProtoBytes(c.input(0), StringLayout::kListed));
  return absl::OkStatus();
}

absl::Status ParseInput(KernelContext& c) {
  SLUICE_ASSIGN_OR_RETURN(Tensor tensor, TensorFromProtoBytes(StringsOf(c.input(0)).front()));
  if (tensor.dtype() == OutputType(c, 0)) return SetOutput(c, 0, std::move(tensor));
  return InvalidArgument("the tensor is %s, but out_type is %s", tensor.dtype(), OutputType(c, 0));
}

// Streams that follow one another are joined, as gzip joins them. `room` is how many more bytes
// the node may make.
absl::StatusOr<std::string> Inflate(absl::string_view packed, uint32_t wrapper, int64_t& room) {
  constexpr uint32_t kChunk = 1 << 16;
  const auto state = std::make_unique<inflate_state>();
  std::string bytes;
  for (bool is_between_streams = true; !is_between_streams || !packed.empty();) {
    SLUICE_RETURN_IF_ERROR(RunLimits::Check());
    if (is_between_streams) {
      isal_inflate_init(state.get());
      state->crc_flag = wrapper;
    }
    const auto given = static_cast<uint32_t>(std::min<size_t>(packed.size(), UINT32_MAX));
    const size_t before = bytes.size();
    bytes.resize(before + kChunk);
    state->next_in = reinterpret_cast<uint8_t*>(const_cast<char*>(packed.data()));
    state->avail_in = given;
    state->next_out = reinterpret_cast<uint8_t*>(&bytes[before]);
    state->avail_out = kChunk;
    const int outcome = isal_inflate(state.get());
    const uint32_t made = kChunk - state->avail_out;
    is_between_streams = state->block_state == ISAL_BLOCK_FINISH;
    if (outcome != ISAL_DECOMP_OK ||
        (!is_between_streams && made == 0 && given == state->avail_in)) {
      return InvalidArgument("a string is damaged, cut short, or not compressed in that way");
    }
    bytes.resize(before + made);
    packed.remove_prefix(given - state->avail_in);
    room -= made;
    if (room < 0) return NotEnoughMemoryFor("the decompressed strings");
  }
  bytes.shrink_to_fit();
  return bytes;
}

absl::Status DecompressStrings(KernelContext& c) {
  const auto kind = AttrOf<std::string>(c, "compression_type");
  if (kind.empty()) return SetOutput(c, 0, c.TakeInput(0));
  int64_t room = MemoryLimit() / 4;  // A string that grows takes up to thrice its size.
  return MapStrings<std::string>(c, [&](const std::string& packed) {
    return Inflate(packed, kind == "GZIP" ? ISAL_GZIP : ISAL_ZLIB, room);
  });
}

}  // namespace

void RegisterPayloadKernels(KernelRegistry& kernels) {
  kernels.Add("SerializeTensor", SerializeInput);
  kernels.Add("ParseTensor", ParseInput);
  kernels.Add("DecodeCompressed", DecompressStrings);
}

}  // namespace sluice::internal
