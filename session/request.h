// From what the caller asks for to what the compiler takes.
#pragma once

#include <string>
#include <vector>

#include "core/typed/resolve.h"
#include "sluice/session.h"

namespace sluice::internal {

inline Request RequestOf(const RunSpec& spec) {
  const auto texts_of = [](const std::vector<Name>& names) {
    std::vector<std::string> texts;
    texts.reserve(names.size());
    for (const Name& name : names) texts.push_back(name.text);
    return texts;
  };
  return {texts_of(spec.feeds), texts_of(spec.fetches), texts_of(spec.targets), spec.signature};
}

}  // namespace sluice::internal
