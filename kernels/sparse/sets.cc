// Kernels on sets, each of which lies along the last axis of a dense or a sparse tensor.
#include <absl/strings/ascii.h>

#include "core/words.h"
#include "kernels/indices.h"
#include "kernels/kernel_kit.h"
#include "kernels/sparse/registration.h"
#include "kernels/sparse/sparse.h"

namespace sluice::internal {
namespace {

absl::StatusOr<Sparse> SparseSets(const KernelContext& c, int first) {
  SLUICE_ASSIGN_OR_RETURN(Sparse sets, Sparse::FromInputs(c, first));
  if (AttrOf<bool>(c, "validate_indices")) {
    SLUICE_RETURN_IF_ERROR(sets.points.CheckRising(InputName(c, first)));
  }
  SLUICE_RETURN_IF_ERROR(sets.points.CheckInside(sets.shape, InputName(c, first)));
  return sets;
}

absl::StatusOr<Sparse> DenseSets(const Tensor& x) {
  SLUICE_RETURN_IF_ERROR(CheckRoomFor(x.size(), "members", {x.rank(), sizeof(int64_t)}));
  Sparse sets = {.points = Points(x.rank()), .values = x, .shape = x.shape().dims()};
  for (int64_t i = 0; i < x.size(); ++i) {
    WriteCoordinates(sets.shape, i, sets.points.Add(sets.shape).data());
  }
  return sets;
}

// The shape of the batch of sets.
Dims BatchOf(const Sparse& sets) { return {sets.shape.begin(), sets.shape.end() - 1}; }

// Groups the entries of all `lists` by their set and then their value. `values` are theirs.
absl::StatusOr<PointGroups> DistinctMembers(std::initializer_list<const Points*> lists,
                                            const Tensor& values) {
  SLUICE_ASSIGN_OR_RETURN(const Places codes, CodesOf(values));
  Points members((*lists.begin())->rank());
  for (const Points* list : lists) {
    for (int64_t i = 0; i < list->size(); ++i) {
      const int64_t code = codes[members.size()];
      members.Add((*list)[i]).back() = code;
    }
  }
  return PointGroups(members);
}

using MembershipRule = bool (*)(bool is_in_a, bool is_in_b);

absl::StatusOr<MembershipRule> RuleOf(const std::string& operation) {
  const std::string name = absl::AsciiStrToLower(operation);
  if (name == "a-b") return +[](bool a, bool b) { return a && !b; };
  if (name == "b-a") return +[](bool a, bool b) { return b && !a; };
  if (name == "intersection") return +[](bool a, bool b) { return a && b; };
  if (name == "union") return +[](bool a, bool b) { return a || b; };
  return InvalidArgument("set_operation is %s, but must be a-b, b-a, intersection or union",
                         Quoted(operation));
}

absl::Status CombineSets(KernelContext& c, const Sparse& a, const Sparse& b) {
  SLUICE_ASSIGN_OR_RETURN(const MembershipRule rule,
                          RuleOf(AttrOf<std::string>(c, "set_operation")));
  if (BatchOf(a) != BatchOf(b)) {
    return InvalidArgument("the shapes %s and %s differ before their last axes", Shape(a.shape),
                           Shape(b.shape));
  }
  SLUICE_ASSIGN_OR_RETURN(const Tensor values, Joined(OutputType(c, 1), {a.values, b.values}));
  SLUICE_ASSIGN_OR_RETURN(const PointGroups members,
                          DistinctMembers({&a.points, &b.points}, values));
  Places in_a(members.distinct.size(), -1);
  Places in_b = in_a;
  for (int64_t i = 0; i < values.size(); ++i) {
    (i < a.points.size() ? in_a : in_b)[members.group_of[i]] = i;
  }
  Sparse result = {.points = Points(a.points.rank()), .values = {}, .shape = a.shape};
  result.shape.back() = 0;
  Places sources;
  Point last_set;
  for (int64_t member = 0, count = 0; member < members.distinct.size(); ++member) {
    if (!rule(in_a[member] >= 0, in_b[member] >= 0)) continue;
    const Point set = members.distinct[member].first(a.points.rank() - 1);
    if (set != std::exchange(last_set, set)) count = 0;
    result.points.Add(set, {count++});
    result.shape.back() = std::max(result.shape.back(), count);
    sources.push_back(std::max(in_a[member], in_b[member]));
  }
  SLUICE_ASSIGN_OR_RETURN(result.values, TakeRows(values, sources));
  return result.SetOutputs(c);
}

// A dense operand is one input, and comes before a sparse one, which is three.
absl::Status SetOperation(KernelContext& c) {
  const int second = c.num_inputs() == 6 ? 3 : 1;
  SLUICE_ASSIGN_OR_RETURN(const Sparse a, second == 1 ? DenseSets(c.input(0)) : SparseSets(c, 0));
  SLUICE_ASSIGN_OR_RETURN(const Sparse b,
                          c.num_inputs() == 2 ? DenseSets(c.input(1)) : SparseSets(c, second));
  return CombineSets(c, a, b);
}

absl::Status MeasureSets(KernelContext& c) {
  SLUICE_ASSIGN_OR_RETURN(const Sparse sets, SparseSets(c, 0));
  SLUICE_ASSIGN_OR_RETURN(const PointGroups members, DistinctMembers({&sets.points}, sets.values));
  const Shape batch(BatchOf(sets));
  SLUICE_ASSIGN_OR_RETURN(const Places set_of, members.distinct.OffsetsIn(batch, InputName(c, 0)));
  return SetOutput(c, 0, FoldByGroup(GroupFold::kSum, Tensor::Scalar<int32_t>(1), set_of, batch));
}

}  // namespace

void RegisterSetKernels(KernelRegistry& kernels) {
  for (const std::string form : {"DenseToDense", "DenseToSparse", "SparseToSparse"}) {
    kernels.Add(form + "SetOperation", SetOperation);
  }
  kernels.Add("SetSize", MeasureSets);
}

}  // namespace sluice::internal
