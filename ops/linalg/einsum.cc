// Sums of products in Einstein's notation.

#include "core/geometry/einsum.h"

#include <map>

#include <absl/strings/match.h>

#include "ops/linalg/registration.h"
#include "ops/op_kit.h"

namespace sluice {
namespace internal {
namespace {

// The size of the axes that have each label.
absl::StatusOr<std::map<int, Dim>> SizesOfLabels(const ShapeContext& c,
                                                 const EinsumLabels& labels) {
  std::map<int, Dim> sizes;
  for (int i = 0; i < c.num_inputs(); ++i) {
    for (int axis = 0; axis < c.input(i).rank(); ++axis) {
      const int label = labels.inputs[i][axis];
      const Dim size = c.input(i).dim(axis);
      Dim& known = sizes.try_emplace(label, size).first->second;
      const bool broadcasts = EinsumLabels::Broadcasts(label);
      if (broadcasts && size == 1) continue;
      if (known == kUnknownDim || (broadcasts && known == 1)) known = size;
      if (!Compatible(known, size)) {
        return InvalidArgument(
            "%s has shape %s, but equation '%s' pairs its axis %d with one of size %d",
            c.input_name(i), c.input(i), c.attr<std::string>("equation"), axis, known);
      }
    }
  }
  return sizes;
}

absl::Status EinsumShape(ShapeContext& c) {
  SLUICE_ASSIGN_OR_RETURN(const EinsumEquation equation,
                          EinsumEquation::Parse(c.attr<std::string>("equation")));
  if (std::ssize(equation.inputs) != c.num_inputs() || c.num_inputs() > 2) {
    return InvalidArgument("it has %d inputs and equation '%s', but must have one or two in both",
                           c.num_inputs(), equation.ToString());
  }
  std::vector<int> ranks;
  for (int i = 0; i < c.num_inputs(); ++i) {
    if (!c.input(i).has_rank()) return absl::OkStatus();
    ranks.push_back(c.input(i).rank());
  }
  SLUICE_ASSIGN_OR_RETURN(const EinsumLabels labels, EinsumLabels::Of(equation, ranks));
  SLUICE_ASSIGN_OR_RETURN(const auto sizes, SizesOfLabels(c, labels));
  Dims dims;
  for (const int label : labels.output) dims.push_back(sizes.at(label));
  return c.set_output(0, PartialShape(std::move(dims)));
}

// A product has a multiply-add for each choice of all its indices.
Cost EinsumCost(CostContext& c) {
  if (c.num_inputs() != 2) return {.operations = c.Count(c.input(0))};
  const auto equation = EinsumEquation::Parse(c.attr<std::string>("equation"));
  const std::vector ranks = {c.input(0).rank(), c.input(1).rank()};
  if (!equation.ok() || equation->inputs.size() != 2)
    return {.multiply_adds = c.Count(kUnknownDim)};
  const auto labels = EinsumLabels::Of(*equation, ranks);
  if (!labels.ok()) return {.multiply_adds = c.Count(kUnknownDim)};
  std::map<int, Dim> sizes;
  for (const int i : {0, 1}) {
    for (int axis = 0; axis < ranks[i]; ++axis) {
      Dim& size = sizes.try_emplace(labels->inputs[i][axis], kUnknownDim).first->second;
      size = std::max(size, c.input(i).dim(axis));
    }
  }
  double choices = 1;
  for (const auto& [label, size] : sizes) choices *= c.Count(size);
  return {.multiply_adds = choices};
}

// Each label of `term` that is also in `among`, once, with the ellipsis first.
std::string SharedLabels(std::string term, const std::string& among) {
  std::erase_if(term, [&](char label) { return !absl::StrContains(among, label); });
  std::ranges::sort(term);
  term.erase(std::ranges::unique(term).begin(), term.end());
  return term;
}

// The gradient of an operand is the same sum, with the operand and the output swapped.
Output ByOperand(const GradientContext& c, const EinsumEquation& equation, int index) {
  const std::string& own = equation.inputs[index];
  EinsumEquation swapped = {.inputs = {equation.output}, .output = own};
  std::vector<Operand> operands;  // With a list of one, GCC 12 warns falsely of its bounds.
  operands.emplace_back(c.upstream());
  std::string other;
  if (c.num_inputs() == 2) {
    other = swapped.inputs.emplace_back(equation.inputs[1 - index]);
    operands.emplace_back(Conjugate(c.input(1 - index)));
  }
  const std::string reached = SharedLabels(own, equation.output + other);
  const std::string distinct = SharedLabels(own, own);
  const bool may_broadcast = absl::StrContains(SharedLabels(own, other), EinsumEquation::kEllipsis);
  if (reached == distinct && !may_broadcast) return Einsum(swapped.ToString(), operands);

  // It is spread over the axes that the operand alone has, and summed over those that stretched.
  const auto apply = [](const EinsumEquation& step, absl::Span<const Operand> inputs) {
    return Einsum(step.ToString(), inputs);
  };
  swapped.output = reached;
  const Output ones = apply({{own}, distinct}, {OnesLike(c.input(index))});
  const Output spread = apply({{reached, distinct}, distinct}, {apply(swapped, operands), ones});
  return apply({{distinct}, own}, {SumToShapeOf(spread, ones)});
}

// TensorFlow does not sum over an ellipsis, which the gradient of an operand that has none would
// do. So where one operand alone has it, and the rank is known, its axes get letters.
EinsumEquation WithLoneEllipsisSpelledOut(EinsumEquation equation, const PartialShape& result) {
  const auto has_ellipsis = [](const std::string& term) {
    return absl::StrContains(term, EinsumEquation::kEllipsis);
  };
  if (std::ranges::count_if(equation.inputs, has_ellipsis) != 1 || !has_ellipsis(equation.output) ||
      !result.has_rank()) {
    return equation;
  }
  const size_t axes = result.rank() + 1 - equation.output.size();
  std::string letters = "ABCDEFGHIJKLMNOPQRSTUVWXYZ";
  std::erase_if(letters,
                [&](char letter) { return absl::StrContains(equation.ToString(), letter); });
  if (letters.size() < axes) return equation;
  for (std::string* term :
       {&*std::ranges::find_if(equation.inputs, has_ellipsis), &equation.output}) {
    term->replace(term->find(EinsumEquation::kEllipsis), 1, letters, 0, axes);
  }
  return equation;
}

Gradients EinsumGradient(const GradientContext& c) {
  // The shape function has read it before.
  const EinsumEquation equation = WithLoneEllipsisSpelledOut(
      *EinsumEquation::Parse(c.attr<std::string>("equation")), c.output().shape());
  Gradients gradients(c.num_inputs());
  for (int i = 0; i < c.num_inputs(); ++i) {
    if (c.needs(i)) gradients[i] = ByOperand(c, equation, i);
  }
  return gradients;
}

}  // namespace

void RegisterEinsumOps(OpRegistry& ops) {
  ops.Add({
      .name = "Einsum",
      .summary = "Multiplies one or two tensors, and sums over the labels that the output lacks.",
      .inputs = {"inputs: N * T"},
      .outputs = {"output: T"},
      .attrs = {"equation: string", "N: int >= 1", "T: {numeric, complex}"},
      .shape = EinsumShape,
      .gradient = EinsumGradient,
      .cost = EinsumCost,
  });
}

}  // namespace internal

Output Einsum(absl::string_view equation, absl::Span<const Operand> operands) {
  return internal::Apply("Einsum", operands, {{"equation", equation}});
}

}  // namespace sluice
