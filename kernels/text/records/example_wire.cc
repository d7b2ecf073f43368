#include "kernels/text/records/example_wire.h"

#include <array>

#include "kernels/kernel_kit.h"

namespace sluice::internal {
namespace {

enum WireType : uint8_t { kVarint = 0, kFixed64 = 1, kDelimited = 2, kFixed32 = 5 };
// The fields of a Feature.
enum FeatureKind : uint8_t { kNoKind = 0, kBytesList = 1, kFloatList = 2, kInt64List = 3 };

bool TakeVarint(absl::string_view& bytes, uint64_t& value) {
  constexpr size_t kLongest = 10;
  value = 0;
  for (size_t i = 0; i < std::min(bytes.size(), kLongest); ++i) {
    const auto byte = static_cast<uint8_t>(bytes[i]);
    value |= uint64_t{byte & 0x7FU} << (7 * i);
    if (byte >= 0x80) continue;
    bytes.remove_prefix(i + 1);
    return true;
  }
  return false;
}

// Calls `visit(number, type, payload)` for each field, until that returns false.
template <typename Visit>
bool ForEachField(absl::string_view message, const Visit& visit) {
  while (!message.empty()) {
    uint64_t tag = 0;
    if (!TakeVarint(message, tag) || tag < 8) return false;
    const uint64_t type = tag & 7U;
    uint64_t size = type == kFixed32 ? 4 : 8;
    if (absl::string_view after = message; type == kVarint) {
      if (!TakeVarint(after, size)) return false;
      size = message.size() - after.size();
    } else if (type == kDelimited ? !TakeVarint(message, size)
                                  : type != kFixed32 && type != kFixed64) {
      return false;
    }
    if (size > message.size() || !visit(tag >> 3U, type, message.substr(0, size))) return false;
    message.remove_prefix(size);
  }
  return true;
}

// The same for the messages or strings in the field with this number.
template <typename Visit>
bool ForEachIn(absl::string_view message, uint64_t wanted, const Visit& visit) {
  return ForEachField(message, [&](uint64_t number, uint64_t type, absl::string_view payload) {
    return number != wanted || type != kDelimited || visit(payload);
  });
}

// Each is a string, or some numbers in a row, whether or not the list is packed.
struct WirePieces {
  uint64_t kind = kNoKind;
  absl::InlinedVector<absl::string_view, 4> pieces;
};

bool FindPieces(absl::string_view feature, WirePieces& found) {
  return ForEachField(feature, [&](uint64_t kind, uint64_t type, absl::string_view list) {
    if (kind > kInt64List || type != kDelimited) return true;
    if (std::exchange(found.kind, kind) != kind) found.pieces.clear();
    const uint64_t unpacked = kind == kFloatList ? kFixed32 : kVarint;
    return ForEachField(list, [&](uint64_t number, uint64_t form, absl::string_view piece) {
      const bool fits = form == kDelimited || (kind != kBytesList && form == unpacked);
      if (number == 1 && fits) found.pieces.push_back(piece);
      return true;
    });
  });
}

int64_t CountValues(const WirePieces& found) {
  int64_t count = found.kind == kBytesList ? std::ssize(found.pieces) : 0;
  for (const absl::string_view piece : found.pieces) {
    if (found.kind == kFloatList) count += std::ssize(piece) / static_cast<int64_t>(sizeof(float));
    if (found.kind != kInt64List) continue;
    count +=
        std::ranges::count_if(piece, [](char byte) { return static_cast<uint8_t>(byte) < 0x80; });
  }
  return count;
}

bool CopyValues(const WirePieces& found, void* to) {
  auto* strings = static_cast<std::string*>(to);
  auto* floats = static_cast<char*>(to);
  auto* integers = static_cast<uint64_t*>(to);
  for (absl::string_view piece : found.pieces) {
    if (found.kind == kBytesList) {
      (strings++)->assign(piece.data(), piece.size());
    } else if (found.kind == kFloatList) {
      if (piece.size() % sizeof(float) != 0) return false;
      floats = std::ranges::copy(piece, floats).out;
    } else {
      for (uint64_t value = 0; !piece.empty(); *integers++ = value) {
        if (!TakeVarint(piece, value)) return false;
      }
    }
  }
  return true;
}

}  // namespace

bool FindEntries(absl::string_view example, ExamplePart part, std::vector<WireEntry>& entries) {
  const auto add = [&](absl::string_view bytes) {
    WireEntry& entry = entries.emplace_back();
    return ForEachField(bytes, [&](uint64_t number, uint64_t type, absl::string_view payload) {
      if (type == kDelimited && number <= 2) (number == 1 ? entry.key : entry.value) = payload;
      return true;
    });
  };
  return ForEachIn(example, static_cast<uint64_t>(part),
                   [&](absl::string_view map) { return ForEachIn(map, 1, add); });
}

bool FindSteps(absl::string_view feature_list, std::vector<absl::string_view>& features) {
  return ForEachIn(feature_list, 1, [&](absl::string_view feature) {
    features.push_back(feature);
    return true;
  });
}

absl::StatusOr<Tensor> ValuesOfFeature(absl::string_view feature) {
  static constexpr std::array kDTypes = {DType::kInvalid, DType::kString, DType::kFloat,
                                         DType::kInt64};
  WirePieces found;
  if (!FindPieces(feature, found)) return InvalidArgument("it is damaged");
  if (found.kind == kNoKind) return Tensor();
  SLUICE_ASSIGN_OR_RETURN(Tensor values,
                          Tensor::Allocate(kDTypes[found.kind], {CountValues(found)}));
  if (!CopyValues(found, values.mutable_data())) return InvalidArgument("it is damaged");
  return values;
}

}  // namespace sluice::internal
