// softmax(query key^T * scale + bias, where a mask allows) value, with several heads.
#include <algorithm>
#include <cmath>

#include "core/geometry/einsum.h"
#include "core/tensor/integers.h"
#include "session/passes/fusion/patterns.h"
#include "session/passes/passes.h"

namespace sluice::internal {
namespace {

// The products are of tensors of rank 4. A BatchMatMul is read as the Einsum that it is.
std::optional<EinsumEquation> EquationOf(const GraphEditor& graph, int id) {
  const TypedNode& node = graph[id];
  const std::string& op = graph.op(id);
  std::string text;
  if (op == "Einsum") {
    text = node.attrs.get<std::string>("equation");
  } else if ((op == "BatchMatMul" || op == "BatchMatMulV2") && !node.attrs.get<bool>("adj_x")) {
    text = node.attrs.get<bool>("adj_y") ? "bhik,bhjk->bhij" : "bhik,bhkj->bhij";
  } else {
    return std::nullopt;
  }
  const absl::StatusOr<EinsumEquation> equation = EinsumEquation::Parse(text);
  if (!equation.ok() || equation->inputs.size() != 2 || !IsPlainFloatNode(graph, id)) {
    return std::nullopt;
  }
  const auto has_four_letters = [](std::string term) {
    std::ranges::sort(term);
    return term.size() == 4 && term[0] != EinsumEquation::kEllipsis &&
           std::ranges::adjacent_find(term) == term.end();
  };
  return has_four_letters(equation->output) &&
                 std::ranges::all_of(equation->inputs, has_four_letters)
             ? std::optional(*equation)
             : std::nullopt;
}

// Where `term` has its heads, if it is those of `scores`, one of its two kinds of tokens, and
// `depth`.
std::optional<int64_t> HeadAxis(const std::string& term, const std::string& scores, int token_axis,
                                char depth) {
  if (scores.find(depth) != std::string::npos) return std::nullopt;
  if (term == std::string{scores[0], scores[1], scores[token_axis], depth}) return 1;
  if (term == std::string{scores[0], scores[token_axis], scores[1], depth}) return 2;
  return std::nullopt;
}

bool SwapsMiddleAxes(const GraphEditor& graph, const TypedNode* transpose) {
  const Tensor* const order = transpose != nullptr ? graph.constant(transpose->inputs[1]) : nullptr;
  return order != nullptr && ToDims(*order) == Dims{0, 2, 1, 3};
}

class AttentionMatcher {
 public:
  explicit AttentionMatcher(GraphEditor& graph) : graph_(graph) {}

  void FuseInto(int id) {
    const std::optional<EinsumEquation> mixing = EquationOf(graph_, id);
    if (!mixing) return;
    const char depth = mixing->output.back();
    const auto value_axis = HeadAxis(mixing->inputs[1], mixing->inputs[0], 3, depth);
    const auto result_axis = HeadAxis(mixing->output, mixing->inputs[0], 2, depth);
    at_ = graph_[id].inputs[0];
    if (!value_axis || !result_axis || !MatchSoftmax() || !MatchScores()) return;
    AddOperand(graph_[id].inputs[1], *value_axis);
    head_axes_.push_back(*result_axis);
    for (const std::optional<Endpoint>& extra : {bias_, mask_}) {
      if (extra) inputs_.push_back(*extra);
    }
    const auto is_unfit = [&](Endpoint at) {
      return graph_.may_alias(at.node) || !graph_.shape(at).known();
    };
    if (std::ranges::any_of(inputs_, is_unfit)) return;
    // This is refused if the heads or the batch are broadcast.
    graph_.Replace(id, "_Attention", inputs_,
                   {{"head_axes", head_axes_},
                    {"scale", scale_},
                    {"num_biases", bias_ ? 1 : 0},
                    {"num_masks", mask_ ? 1 : 0},
                    {"masked_score", masked_score_},
                    {"zeroes_masked", zeroes_masked_}});
  }

 private:
  // The node that gives the scores at this stage, if it has this op and nothing else needs them.
  const TypedNode* Stage(absl::string_view op) const {
    return graph_.sole_consumer(at_.node) ? Producer(graph_, at_, op) : nullptr;
  }

  // Steps back over where(mask, scores, a number), and gives the mask and the number.
  std::optional<std::pair<Endpoint, float>> StepOverMask() {
    const TypedNode* const select = Stage("SelectV2");
    const Tensor* const other = select != nullptr ? graph_.constant(select->inputs[2]) : nullptr;
    if (other == nullptr || other->size() != 1) return std::nullopt;
    at_ = select->inputs[1];
    return std::pair(select->inputs[0], other->values<float>().front());
  }

  bool MatchSoftmax() {
    scores_shape_ = graph_.shape(at_);
    const auto after = StepOverMask();
    const TypedNode* const softmax = Stage("Softmax");
    if (softmax == nullptr) return false;
    at_ = softmax->inputs[0];
    if (const auto before = StepOverMask()) std::tie(mask_, masked_score_) = *before;
    zeroes_masked_ = after.has_value();
    return !after || (after->first == mask_ && after->second == 0);
  }

  void StepOverBias() {
    const TypedNode* const sum = Stage("AddV2") != nullptr ? Stage("AddV2") : Stage("Add");
    if (sum == nullptr) return;
    const int side = graph_.shape(sum->inputs[0]) == scores_shape_ ? 0 : 1;
    at_ = sum->inputs[side];
    bias_ = sum->inputs[1 - side];
  }

  void StepOverScale() {
    const TypedNode* const product = Stage("Mul");
    const TypedNode* const node = product != nullptr ? product : Stage("RealDiv");
    if (node == nullptr) return;
    const int side = product != nullptr && ScalarAt(graph_, node->inputs[0]) ? 1 : 0;
    const float number = ScalarAt(graph_, node->inputs[1 - side]).value_or(0);
    if (!std::isnormal(number)) return;
    scale_ = product != nullptr ? number : 1 / number;
    at_ = node->inputs[side];
  }

  bool MatchScores() {
    StepOverBias();
    StepOverScale();
    const std::optional<EinsumEquation> scoring = EquationOf(graph_, at_.node);
    if (!scoring || !graph_.sole_consumer(at_.node) || graph_.shape(at_) != scores_shape_)
      return false;
    const char depth = scoring->inputs[0].back();
    const auto match_with = [&](int query) {
      const auto query_axis = HeadAxis(scoring->inputs[query], scoring->output, 2, depth);
      const auto key_axis = HeadAxis(scoring->inputs[1 - query], scoring->output, 3, depth);
      if (!query_axis || !key_axis) return false;
      AddOperand(graph_[at_.node].inputs[query], *query_axis);
      AddOperand(graph_[at_.node].inputs[1 - query], *key_axis);
      return true;
    };
    return match_with(0) || match_with(1);
  }

  void AddOperand(Endpoint operand, int64_t head_axis) {
    const TypedNode* const transpose = Producer(graph_, operand, "Transpose");
    const bool is_swapped = SwapsMiddleAxes(graph_, transpose);
    inputs_.push_back(is_swapped ? transpose->inputs[0] : operand);
    head_axes_.push_back(is_swapped ? 3 - head_axis : head_axis);
  }

  GraphEditor& graph_;
  Endpoint at_ = {};  // How far back it has come.
  PartialShape scores_shape_;
  GraphEditor::Inputs inputs_;
  std::vector<int64_t> head_axes_;
  float scale_ = 1;
  std::optional<Endpoint> bias_;
  std::optional<Endpoint> mask_;
  float masked_score_ = 0;
  bool zeroes_masked_ = false;
};

// Has attention write its result as the Transpose after it would.
void AbsorbTransposeOfResult(GraphEditor& graph, int id) {
  const Endpoint result = graph[id].inputs[0];
  const TypedNode* const attention = Producer(graph, result, "_Attention");
  if (attention == nullptr || graph.sole_consumer(result.node) != id ||
      !SwapsMiddleAxes(graph, &graph[id])) {
    return;
  }
  Attrs attrs = attention->attrs;
  auto head_axes = attrs.get<std::vector<int64_t>>("head_axes");
  head_axes.back() = 3 - head_axes.back();
  attrs.Set("head_axes", std::move(head_axes));
  graph.Replace(id, "_Attention", attention->inputs, std::move(attrs));
}

}  // namespace

void FuseAttention(GraphEditor& graph, int id) {
  if (graph[id].num_inputs() != 2) return;
  if (graph.op(id) == "Transpose") {
    AbsorbTransposeOfResult(graph, id);
  } else {
    AttentionMatcher(graph).FuseInto(id);
  }
}

}  // namespace sluice::internal
