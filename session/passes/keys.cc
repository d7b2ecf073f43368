#include "session/passes/keys.h"

#include <absl/strings/str_cat.h>

#include "core/wire/graph_def.h"

namespace sluice::internal {

void AppendToKey(const AttrValue& value, std::string& key) {
  // Most attrs are dtypes, and a message is slow to make.
  if (const auto* dtype = value.get_if<DType>()) {
    absl::StrAppend(&key, ";t", static_cast<int>(*dtype));
    return;
  }
  const std::string bytes = EncodeAttr(value).SerializeAsString();
  absl::StrAppend(&key, ";", bytes.size(), ";", bytes);
}

std::string ComputationOf(const TypedNode& node) {
  std::string key = node.op->name;
  for (const AttrDef& def : node.op->attrs) {
    const AttrValue& value = *node.attrs.Find(def.name);
    const auto* tensor = value.get_if<Tensor>();
    if (tensor != nullptr && tensor->byte_size() > kMostBytesInAKey) return "";
    AppendToKey(value, key);
  }
  return key;
}

}  // namespace sluice::internal
