#include "placer/devices/device_name.h"

#include <algorithm>
#include <utility>
#include <vector>

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>

#include "core/words.h"
#include "sluice/status.h"

namespace sluice::internal {
namespace {

using enum DeviceName::Part;

constexpr std::array<absl::string_view, 3> kTaskKeys = {"job", "replica", "task"};

bool IsWord(absl::string_view text) {
  const auto is_word_character = [](char c) { return absl::ascii_isalnum(c) || c == '_'; };
  return !text.empty() && absl::ascii_isalpha(text[0]) &&
         std::ranges::all_of(text, is_word_character);
}

class NameParser {
 public:
  // `piece` is what stands between two slashes.
  bool Read(absl::string_view piece) {
    const std::vector<absl::string_view> fields = absl::StrSplit(piece, ':');
    const absl::string_view key = fields[0];
    if (key == "device" && fields.size() == 3) {
      return Set(kType, fields[1]) && Set(kIndex, fields[2]);
    }
    if (fields.size() != 2) return false;
    if (key == "device") return Set(kType, fields[1]);
    if (key == "cpu" || key == "CPU" || key == "gpu" || key == "GPU") {
      return Set(kType, absl::AsciiStrToUpper(key)) && Set(kIndex, fields[1]);
    }
    for (const DeviceName::Part part : {kJob, kReplica, kTask}) {
      if (key == kTaskKeys[part]) return Set(part, fields[1]);
    }
    return false;
  }

  const DeviceName& name() const { return name_; }

 private:
  bool Set(DeviceName::Part part, absl::string_view value) {
    if (std::exchange(is_given_[part], true)) return false;
    if (value == "*") return true;
    if (part == kJob || part == kType) {
      name_.parts[part] = std::string(value);
      return IsWord(value);
    }
    int number = 0;
    if (!std::ranges::all_of(value, absl::ascii_isdigit) || !absl::SimpleAtoi(value, &number)) {
      return false;
    }
    name_.parts[part] = absl::StrCat(number);
    return true;
  }

  DeviceName name_;
  std::array<bool, kNumParts> is_given_ = {};
};

absl::string_view OrAny(const std::string& part) {
  return part.empty() ? absl::string_view("*") : part;
}

std::string TypeAndIndex(const DeviceName& name) {
  return absl::StrCat(absl::AsciiStrToLower(name.parts[kType]), ":", OrAny(name.parts[kIndex]));
}

std::string TaskOf(const DeviceName& name) {
  std::string text;
  for (const DeviceName::Part part : {kJob, kReplica, kTask}) {
    const std::string& value = name.parts[part];
    if (!value.empty()) absl::StrAppend(&text, "/", kTaskKeys[part], ":", value);
  }
  return text;
}

}  // namespace

absl::StatusOr<DeviceName> DeviceName::Parse(absl::string_view text) {
  if (text.empty() || text == "/") return DeviceName();
  NameParser parser;
  absl::string_view pieces = text;
  bool is_valid = absl::ConsumePrefix(&pieces, "/");
  for (const absl::string_view piece : absl::StrSplit(pieces, '/')) is_valid &= parser.Read(piece);
  if (is_valid) return parser.name();
  return InvalidArgument(
      "%s is not a device name. Write one such as /cpu:1, /device:GPU:0 or /job:ps/task:0.",
      Quoted(text));
}

absl::StatusOr<DeviceName> DeviceName::ParseShort(absl::string_view text) {
  const absl::StatusOr<DeviceName> name = Parse("/device:" + absl::AsciiStrToUpper(text));
  return name.ok() ? name : Parse(text);
}

DeviceName DeviceName::Local(absl::string_view type, int index) {
  return {{"localhost", "0", "0", std::string(type), absl::StrCat(index)}};
}

bool DeviceName::Admits(const DeviceName& device) const {
  return std::ranges::equal(parts, device.parts, [](const auto& wanted, const auto& actual) {
    return wanted.empty() || wanted == actual;
  });
}

DeviceName DeviceName::WithoutDevice() const {
  return {{parts[kJob], parts[kReplica], parts[kTask]}};
}

std::string DeviceName::ToString() const {
  const std::string& type = parts[kType];
  if (type.empty() && parts[kIndex].empty()) return TaskOf(*this);
  if (type == "CPU" || type == "GPU") return absl::StrCat(TaskOf(*this), "/", TypeAndIndex(*this));
  return ToNewString();
}

std::string DeviceName::ToNewString() const {
  return absl::StrCat(TaskOf(*this), "/device:", OrAny(parts[kType]), ":", OrAny(parts[kIndex]));
}

std::string DeviceName::ToShortString() const {
  const bool is_local = WithoutDevice().Admits(Local("CPU", 0));
  return is_local ? TypeAndIndex(*this) : absl::StrCat(TaskOf(*this), "/", TypeAndIndex(*this));
}

}  // namespace sluice::internal
