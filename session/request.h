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

// What Prune takes of a request. A name that the graph lacks is passed over.
struct RequestEnds {
  std::vector<int> roots;
  std::vector<Endpoint> fed;
};

inline RequestEnds EndsOf(const Graph& graph, const Request& request) {
  RequestEnds ends;
  for (const auto* names : {&request.fetches, &request.targets}) {
    for (const std::string& name : *names) {
      if (const auto node = graph.IndexOf(TensorName::Parse(name).node))
        ends.roots.push_back(*node);
    }
  }
  for (const std::string& name : request.feeds) {
    const TensorName tensor = TensorName::Parse(name);
    if (const auto node = graph.IndexOf(tensor.node)) ends.fed.push_back({*node, tensor.index});
  }
  return ends;
}

}  // namespace sluice::internal
