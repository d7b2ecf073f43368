#include "importers/samediff/counterparts.h"

#include <algorithm>
#include <array>
#include <utility>

#include <absl/strings/ascii.h>

#include "core/graph/unique_names.h"
#include "core/registry/op_def.h"
#include "core/tensor/element_types.h"

namespace sluice::internal {
namespace {

struct Respelling {
  absl::string_view theirs;
  absl::string_view ours;
};

// clang-format off
constexpr auto kCounterparts = std::to_array<Respelling>({
    {"AddOp", "AddV2"}, {"ScalarAdd", "AddV2"}, {"MergeAddOp", "AddN"},
    {"SubOp", "Sub"}, {"RSubOp", "Sub"}, {"ScalarSubtraction", "Sub"},
    {"ScalarReverseSubtraction", "Sub"},
    {"MulOp", "Mul"}, {"ScalarMultiplication", "Mul"}, {"DropOut", "Mul"},
    {"DropOutInverted", "Mul"},
    {"DivOp", "RealDiv"}, {"RDivOp", "RealDiv"}, {"RealDivOp", "RealDiv"},
    {"ScalarDivision", "RealDiv"}, {"ScalarReverseDivision", "RealDiv"},
    {"ScalarMax", "Maximum"}, {"ScalarMin", "Minimum"}, {"Negative", "Neg"}, {"RSqrt", "Rsqrt"},
    {"SquaredDifferenceOp", "SquaredDifference"}, {"MeanSquaredErrorLoss", "SquaredDifference"},
    {"EqualTo", "Equal"}, {"NotEqualTo", "NotEqual"}, {"LessThan", "Less"},
    {"LessThanOrEqual", "LessEqual"}, {"GreaterThan", "Greater"},
    {"GreaterThanOrEqual", "GreaterEqual"}, {"MatchConditionTransform", "Equal"},
    {"Mmul", "MatMul"}, {"XwPlusB", "MatMul"}, {"BatchMmul", "BatchMatMulV2"},
    {"StandardDeviation", "Mean"}, {"Variance", "Mean"}, {"LayerNorm", "Mean"},
    {"Norm2", "EuclideanNorm"}, {"CumSum", "Cumsum"},
    {"Permute", "Transpose"}, {"Concat", "ConcatV2"}, {"Stack", "Pack"}, {"Unstack", "Unpack"},
    {"Triu", "MatrixBandPart"},
    {"RectifiedLinear", "Relu"}, {"LeakyReLU", "LeakyRelu"}, {"ELU", "Elu"}, {"SELU", "Selu"},
    {"SoftPlus", "Softplus"}, {"SoftSign", "Softsign"}, {"SoftMax", "Softmax"},
    {"LogSoftMax", "LogSoftmax"}, {"SoftmaxCrossEntropyLoss", "SoftmaxCrossEntropyWithLogits"},
    {"SparseSoftmaxCrossEntropyLossWithLogits", "SparseSoftmaxCrossEntropyWithLogits"},
    {"MaxPooling2D", "MaxPool"}, {"AvgPooling2D", "AvgPool"}, {"BatchNorm", "FusedBatchNormV3"},
});

constexpr auto kListingDTypes = std::to_array<Respelling>({
    {"FLOAT", "float32"}, {"DOUBLE", "float64"}, {"HALF", "float16"}, {"BYTE", "int8"},
    {"SHORT", "int16"}, {"INT", "int32"}, {"LONG", "int64"}, {"UBYTE", "uint8"}, {"UTF8", "string"},
});
// clang-format on

absl::string_view Respell(absl::Span<const Respelling> table, absl::string_view name) {
  const auto found = std::ranges::find(table, name, &Respelling::theirs);
  return found == table.end() ? name : found->ours;
}

absl::Status ListedShapes(ShapeContext& c) {
  const auto shapes = c.attr<std::vector<PartialShape>>("output_shapes");
  for (int i = 0; i < c.num_outputs(); ++i) SLUICE_RETURN_IF_ERROR(c.set_output(i, shapes[i]));
  return absl::OkStatus();
}

class StandInMaker {
 public:
  StandInMaker(const Listing& listing, const OpRegistry& ops, OpRegistry& stand_ins)
      : listing_(listing), ops_(ops), stand_ins_(stand_ins) {
    for (const Listing::Variable& variable : listing.variables) rows_[variable.name] = &variable;
  }

  StandInGraph Make() && {
    for (const Listing::Function& function : listing_.functions) {
      for (const std::string& output : function.outputs) result_.tensors[output] = {};
    }
    for (const Listing::Variable& variable : listing_.variables) {
      if (!result_.tensors.try_emplace(variable.name, TensorName{variable.name}).second) continue;
      Add(names_.Take(variable.name), SourceOp(variable.kind), {}, {variable.name});
    }
    // A function may read what a later one computes.
    std::vector<std::string> names;
    for (const Listing::Function& function : listing_.functions) {
      names.push_back(names_.Take(function.name));
      for (int i = 0; i < std::ssize(function.outputs); ++i) {
        result_.tensors[function.outputs[i]] = {names.back(), i};
      }
    }
    for (size_t i = 0; i < names.size(); ++i) {
      const Listing::Function& function = listing_.functions[i];
      Add(names[i], std::string(CounterpartOf(function.op)), function.inputs, function.outputs);
    }
    return std::move(result_);
  }

 private:
  static const char* SourceOp(TensorKind kind) {
    if (kind == TensorKind::kVariable) return "VariableV2";
    return kind == TensorKind::kConstant ? "Const" : "Placeholder";
  }

  DType TypeOf(const std::string& variable) const {
    const auto row = rows_.find(variable);
    const DType dtype = row == rows_.end() ? DType::kInvalid : DTypeOfListing(row->second->dtype);
    return dtype == DType::kInvalid ? DType::kFloat : dtype;
  }

  void Add(const std::string& name, const std::string& op, absl::Span<const std::string> inputs,
           absl::Span<const std::string> outputs) {
    Node node = {.name = name, .op = op};
    std::vector<DType> input_types;
    for (const std::string& input : inputs) {
      const auto tensor = result_.tensors.find(input);
      node.inputs.push_back(tensor == result_.tensors.end() ? TensorName{input} : tensor->second);
      input_types.push_back(TypeOf(input));
    }
    std::vector<DType> output_types;
    std::vector<PartialShape> shapes;
    for (const std::string& output : outputs) {
      output_types.push_back(TypeOf(output));
      shapes.push_back(rows_.contains(output) ? rows_.at(output)->shape : PartialShape::Unknown());
    }
    node.attrs = {
        {"input_types", input_types}, {"output_types", output_types}, {"output_shapes", shapes}};
    const std::vector<DType>& types = inputs.empty() ? output_types : input_types;
    Declare(node, types.empty() ? DType::kFloat : types.front());
    result_.graph.AddNode(std::move(node)).IgnoreError();  // Its name is new.
  }

  void Declare(Node& node, DType dtype) {
    OpSpec spec = {.name = node.op,
                   .inputs = {"inputs: input_types"},
                   .outputs = {"outputs: output_types"},
                   .attrs = {"input_types: list(any)", "output_types: list(any)",
                             "output_shapes: list(shape)"},
                   .shape = ListedShapes};
    const OpDef* real = ops_.Find(node.op);
    for (const AttrDef& attr : real != nullptr ? real->attrs : std::vector<AttrDef>()) {
      if (attr.kind != AttrKind::kType || attr.is_list) continue;
      spec.attrs.push_back(attr.name + ": any");
      const bool is_main_type =
          attr.name == "T" || std::ranges::count(attr.allowed_types, dtype) > 0;
      node.attrs.Set(attr.name, is_main_type ? dtype : attr.default_value.value_or(DType::kInt32));
    }
    if (stand_ins_.Find(node.op) != nullptr) return;
    if (real != nullptr) {
      spec.is_shape_only = real->is_shape_only;
      spec.cost = real->cost;
    }
    stand_ins_.Add(std::move(spec), TraitsOf(ops_, node.op));
  }

  const Listing& listing_;
  const OpRegistry& ops_;
  OpRegistry& stand_ins_;
  absl::flat_hash_map<std::string, const Listing::Variable*> rows_;
  UniqueNames names_;
  StandInGraph result_;
};

}  // namespace

absl::string_view CounterpartOf(absl::string_view java_class) {
  return Respell(kCounterparts, java_class);
}

DType DTypeOfListing(absl::string_view name) {
  return ParseDType(absl::AsciiStrToLower(Respell(kListingDTypes, name))).value_or(DType::kInvalid);
}

StandInGraph StandInFor(const Listing& listing, const OpRegistry& ops, OpRegistry& stand_ins) {
  return StandInMaker(listing, ops, stand_ins).Make();
}

}  // namespace sluice::internal
