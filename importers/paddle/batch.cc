#include "importers/paddle/batch.h"

#include "importers/paddle/layer.h"

namespace sluice::internal::paddle {
namespace {

// `op` is LowerBound or UpperBound, which take batches.
Output SearchSorted(const char* op, const Output& sorted, const Output& values) {
  return Reshape(Apply(op, {ExpandDims(sorted, 0), ExpandDims(values, 0)}), {-1});
}

}  // namespace

Output Runs::Count() const { return SizeOf(starts_) - 1; }
Output Runs::RowCount() const { return Gather(starts_, Count()); }

Output Runs::Begins() const { return Slice(starts_, {0}, ExpandDims(Count(), 0)); }
Output Runs::Ends() const { return Slice(starts_, {1}, {-1}); }
Output Runs::Lengths() const { return Ends() - Begins(); }

Output Runs::Rows() const { return Range(starts_.graph(), 0, RowCount()); }
Output Runs::RunOfRows() const { return SearchSorted("UpperBound", Ends(), Rows()); }

Runs::Places Runs::PlacesOfRows() const {
  const Output run = RunOfRows();
  return {.run = run, .step = Rows() - Gather(starts_, run), .length = Gather(Lengths(), run)};
}

Output Runs::StartsIn(const Runs& finer) const {
  const Output found = SearchSorted("LowerBound", finer.starts_, starts_);
  return Checked(found, Less(found, SearchSorted("UpperBound", finer.starts_, starts_)),
                 "sub_starts must include each value of starts", {finer.starts_, starts_});
}

Output Checked(const Output& x, const Output& condition, const std::string& rule,
               std::vector<Operand> evidence) {
  constexpr int kElementsShown = 20;
  const Output holds = condition.shape().rank() == 0 && condition.shape().has_rank()
                           ? condition
                           : Apply("All", {Reshape(condition, {-1}), 0});
  evidence.insert(evidence.begin(), {holds, Tensor::Scalar(rule)});
  const GraphBuilder graph = x.graph();
  const auto after_check =
      graph.ControlDependencies({AddOp("Assert", evidence, {{"summarize", kElementsShown}})});
  return Identity(graph.Named("checked"), x);
}

Output CheckedStarts(const Output& fed) {
  // An empty vector then reads as one that does not start with 0.
  const Output first = Gather(Concat({fed, Dims{-1}}, 0), 0);
  const Output from_zero = Checked(fed, Equal(first, 0), fed.name() + " must start with 0", {fed});
  const Runs runs(from_zero);
  return Checked(from_zero, Less(runs.Begins(), runs.Ends()),
                 fed.name() + " must rise at each step", {fed});
}

}  // namespace sluice::internal::paddle
