// Loops as TensorFlow 1 spells them out.
#pragma once

#include "tests/placer/placer_kit.h"

namespace sluice::testing {

inline Node EnterNode(const std::string& name, const std::string& input, const std::string& frame,
                      bool is_constant = false) {
  Node node = Op(name, "Enter", {input});
  node.attrs.Set("frame_name", frame);
  node.attrs.Set("is_constant", is_constant);
  return node;
}

// Adds `name`/exit, which is `start` after it has become `next` for as long as it is below `limit`.
// The body reads `name`/value, and has `name`/one.
inline void AddCountingLoop(std::vector<Node>& nodes, const std::string& name,
                            const std::string& start, const std::string& limit,
                            const std::string& next) {
  const auto own = [&](const char* local) { return name + "/" + local; };
  Node merge = Op(own("merge"), "Merge", {own("enter"), own("next")});
  merge.attrs.Set("N", 2);
  nodes.insert(
      nodes.end(),
      {EnterNode(own("enter"), start, name), EnterNode(own("limit"), limit, name, true), merge,
       Op(own("less"), "Less", {own("merge"), own("limit")}, "/cpu:1"),
       Op(own("cond"), "LoopCond", {own("less")}),
       Op(own("switch"), "Switch", {own("merge"), own("cond")}),
       Op(own("value"), "Identity", {own("switch:1")}),
       Op(own("one"), "Const", {"^" + own("value")}, "/cpu:2"),
       Op(own("next"), "NextIteration", {next}), Op(own("exit"), "Exit", {own("switch")})});
}

// The inner loop counts up to twice the outer one's value.
inline Graph NestedLoops() {
  std::vector<Node> nodes = {Op("one", "Const"), Op("limit", "Placeholder"),
                             Op("twice", "Add", {"outer/value", "outer/value"}),
                             Op("more", "Add", {"inner/value", "inner/one"}, "/cpu:1")};
  AddCountingLoop(nodes, "outer", "one", "limit", "inner/exit");
  AddCountingLoop(nodes, "inner", "outer/value", "twice", "more");
  return GraphOf(nodes);
}

}  // namespace sluice::testing
