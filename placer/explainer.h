// Why each node is where it is, in words.
#pragma once

#include <string>
#include <vector>

#include <absl/container/flat_hash_map.h>

#include "placer/constraints.h"
#include "placer/simple_placer.h"

namespace sluice::internal {

class Explainer {
 public:
  // Both must outlive it.
  Explainer(const Constraints& constraints, const Placement& placement);

  // The whole chain: "colocated with Variable through input 0, which asked for /cpu:0".
  std::string Explain(int node) const;
  // The end of the chain, in words that many nodes share: "requests for /cpu:0".
  std::string CauseOf(int node) const;

 private:
  // The first step from a node towards the member that decided for its group.
  struct Step {
    const Tie* tie = nullptr;
    int next = kNoNode;
    int distance = 0;
  };

  void TraceTies();
  std::string DescribeChain(int node) const;
  std::string DescribeChoice(const Choice& choice, bool ends_chain) const;
  std::string DescribeSoftening(int leader) const;
  std::string DescribeOverruledRequest(int node) const;

  const TypedNode& NodeAt(int node) const { return constraints_.graph().nodes[node]; }
  const DeviceName& NameOf(int device) const { return constraints_.devices()[device].name; }

  const Constraints& constraints_;
  const Placement& placement_;
  std::vector<Step> steps_;
  absl::flat_hash_map<int, std::string> softenings_;  // By leader.
};

}  // namespace sluice::internal
