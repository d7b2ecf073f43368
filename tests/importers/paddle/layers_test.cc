#include <cmath>
#include <numbers>

#include "tests/importers/paddle/paddle_kit.h"

namespace sluice::testing::paddle {
namespace {

// Layer "y" on the data layer "x", both of size 1.
std::string OnColumn(const std::string& type, const std::string& rest) {
  return Data("x", 1) + Layer("y", type, 1, In("x") + rest);
}

std::string Activated(const std::string& activation) {
  return OnColumn("addto", "active_type: '" + activation + "'");
}

double Logistic(double x) { return 1 / (1 + std::exp(-x)); }

TEST(PaddleLayers, Activate) {
  const std::vector<std::tuple<std::string, float, float>> cases = {
      {"linear", -2, -2},      {"sigmoid", 99, Logistic(13)},
      {"tanh", 1, 0.7615942},  {"stanh", 1.5, 1.306819},
      {"relu", -2, 0},         {"brelu", 30, 24},
      {"softrelu", 50, 40},    {"softmax", 5, 1},
      {"softsign", -3, -0.75}, {"abs", -2, 2},
      {"square", -3, 9},       {"sqrt", 9, 3},
      {"log", 1, 0},           {"exponential", 0, 1},
      {"reciprocal", 4, 0.25}};
  for (const auto& [name, x, y] : cases) {
    EXPECT_THAT(Fetch(Activated(name), {{"x", Column({x})}}), GivesNear(Column({y}), {1e-6, 0}))
        << name;
  }
}

TEST(PaddleLayers, PassGradientsThroughClampsButNotCorners) {
  EXPECT_THAT(GradientBy("x", Activated("softrelu"), {{"x", Column({0, 50})}}),
              GivesNear(Column({0.5, 1})));
  EXPECT_THAT(GradientBy("x", Activated("brelu"), {{"x", Column({0, 1, 24})}}),
              Gives(Column({0, 1, 0})));
}

TEST(PaddleLayers, DropInTrainingAndScaleInInference) {
  ASSERT_OK_AND_ASSIGN(const Session session, Open(OnColumn("addto", "drop_rate: 0.25")));
  const std::pair<Name, Tensor> training = {"is_training", Tensor::Scalar(true)};
  const Tensor x = Column({4, 8});
  EXPECT_THAT(Fetch(session, {{"x", x}}, "y"), Gives(Column({3, 6})));
  EXPECT_THAT(Fetch(session, {{"x", x}, training, {"y/dropout_mask", Column({0, 1})}}, "y"),
              Gives(Column({0, 8})));
  ASSERT_OK_AND_ASSIGN(const Tensor y,
                       Fetch(session, {{"x", Column(std::vector<float>(4000, 1))}, training}, "y"));
  EXPECT_NEAR(std::ranges::count(y.values<float>(), 1), 3000, 200);  // 7 deviations.
}

TEST(PaddleLayers, ClipTheSumOfErrorsBeforeTheActivation) {
  const std::string config =
      Data("x", 1) +
      Layer("h", "addto", 1, In("x") + "active_type: 'square' error_clipping_threshold: 1.5") +
      Layer("y", "addto", 1, In("h") + In("h"));
  EXPECT_THAT(GradientBy("x", config, {{"x", Column({5})}}), Gives(Column({15})));
}

TEST(PaddleLayers, RefuseInputsWithOtherRows) {
  EXPECT_THAT(Fetch(Data("w", 1) + Data("x", 1) + Layer("y", "scaling", 1, In("w") + In("x")),
                    {{"w", Column({1, 2})}, {"x", Column({1})}}),
              FailsWith("x must have as many rows as w"));
}

TEST(PaddleLayers, SumProjectionsAndOperatorsThatShareAParameter) {
  const std::string config =
      Data("x", 2) + Parameter("w", {2, 2}) +
      Layer("y", "mixed", 2,
            In("x", "w", Projection("fc", 2, 2)) + In("x", "w", Projection("trans_fc", 2, 2)) +
                In("x") + In("x") +
                "operator_confs { type: 'dot_mul' input_indices: [2, 3] output_size: 2 "
                "dotmul_scale: 100 }");
  const Feeds feeds = {{"w", Floats({2, 2}, {1, 2, 3, 4})}, {"x", Floats({1, 2}, {1, 0})}};
  EXPECT_THAT(Fetch(config, feeds), Gives(Floats({1, 2}, {102, 5})));
  EXPECT_THAT(GradientBy("w", config, feeds), Gives(Floats({2, 2}, {2, 1, 1, 0})));
}

TEST(PaddleLayers, PadAContextWithRowsOfAParameter) {
  const std::string context =
      Projection("context", 1, 4, "context_start: -2 context_length: 4 trainable_padding: true");
  EXPECT_THAT(
      Fetch(
          Data("x", 1) + Parameter("w", {3, 1}) + Layer("y", "mixed", 4, In("x", "w", context)),
          {{"x", Column({1, 2, 3})}, {"x/starts", IntVector({0, 2, 3})}, {"w", Column({7, 8, 9})}}),
      Gives(Floats({3, 4}, {7, 8, 1, 2, 8, 1, 2, 9, 7, 8, 3, 9})));
}

TEST(PaddleCosts, FollowTheirFormulas) {
  const std::vector<std::tuple<std::string, float, Tensor, double>> cases = {
      {"multi-class-cross-entropy", 0.5, IntVector({0}), std::numbers::ln2},
      {"soft_binary_class_cross_entropy", 0.75, Column({0}), 2 * std::numbers::ln2},
      {"square_error", 4, Column({1}), 9},
      {"smooth_l1", 4, Column({1}), 2.5},
      {"huber_regression", 4, Column({1}), 4},
      {"huber_classification", 3, IntVector({0}), 12},
      {"huber_classification", 0.5, IntVector({1}), 0.25}};
  for (const auto& [type, x, label, cost] : cases) {
    const std::string config = Data("label", 1) + Data("weight", 1) +
                               OnColumn(type, In("label") + In("weight") + "delta: 2 coeff: 7");
    EXPECT_THAT(Fetch(config, {{"x", Column({x})}, {"label", label}, {"weight", Column({10})}}),
                GivesNear(Column({static_cast<float>(10 * cost)})))
        << type;
  }
}

TEST(PaddleCosts, ScaleTheGradientByCoeff) {
  const Feeds feeds = {{"x", Column({4})}, {"label", Column({1})}};
  EXPECT_THAT(
      GradientBy("x", Data("label", 1) + OnColumn("square_error", In("label") + "coeff: 0.5"),
                 feeds),
      Gives(Column({3})));
  EXPECT_THAT(GradientBy("x", Data("label", 1) + OnColumn("sum_cost", "coeff: 0.5"), feeds),
              Gives(Column({1})));
}

TEST(PaddleCosts, FollowAClassUpItsTree) {
  // With 3 classes, class 0 hangs from the root, which is row 0, and the others from row 1.
  const std::string config = Data("x", 1) + Data("id", 3) + Parameter("w", {2, 1}) +
                             Layer("y", "hsigmoid", 1, In("x", "w") + In("id") + "num_classes: 3");
  Feeds feeds = {{"w", Column({1, 2})}, {"x", Column({1, 1, 1})}, {"id", IntVector({0, 1, 2})}};
  const auto cost = [](double a, double b) { return static_cast<float>(-std::log(a * b)); };
  EXPECT_THAT(Fetch(config, feeds),
              GivesNear(Column({cost(Logistic(1), 0.5), cost(Logistic(-1), Logistic(-2)),
                                cost(Logistic(-1), Logistic(2))})));
  ExpectGradientOfFirstFeed(config, feeds);
  feeds.back().second = IntVector({0, -1, 2});
  EXPECT_THAT(Fetch(config, feeds), FailsWith("id must be from 0 to 2"));
}

TEST(PaddleCosts, DrawNegativesFromTheDistribution) {
  ASSERT_OK_AND_ASSIGN(const Session session,
                       Open(Data("x", 1) + Data("id", 4) + Parameter("w", {4, 1}) +
                            Layer("y", "nce", 1,
                                  In("x", "w") + In("id") +
                                      "active_type: 'sigmoid' num_classes: 4 num_neg_samples: 2 "
                                      "neg_sampling_dist: [0, 0.25, 0.75, 0]")));
  ASSERT_OK_AND_ASSIGN(
      const Tensor drawn,
      Fetch(session, {{"x", Random<float>({2000, 1})}, {"id", Random<int32_t>({2000}, 0, 4)}},
            "y/negatives"));
  const auto count = [&](int id) { return std::ranges::count(drawn.values<int32_t>(), id); };
  EXPECT_NEAR(count(1), 1000, 200);  // 7 deviations.
  EXPECT_EQ(count(1) + count(2), 4000);
  // Each score is 0.5, and the noise is 0.5 for class 1 and 1.5 for class 2.
  EXPECT_THAT(Fetch(session,
                    {{"x", Column({0})},
                     {"w", Column({1, 1, 1, 1})},
                     {"id", IntVector({2})},
                     {"y/negatives", Ints({1, 2}, {1, 2})}},
                    "y"),
              GivesNear(Column({-std::log(0.25F * 0.5F * 0.75F)})));
}

Feeds NestedBatch() {
  return {{"x", Column({1, 5, 3, 4, 2, 6, 7})},
          {"x/starts", IntVector({0, 5, 7})},
          {"x/sub_starts", IntVector({0, 1, 5, 7})}};
}

TEST(PaddleSequences, ArePooled) {
  const std::vector<std::tuple<std::string, std::string, Tensor>> cases = {
      {"seqlastins", "", Column({2, 7})},
      {"seqlastins", "select_first: true trans_type: 'seq'", Column({1, 5, 6})},
      {"seqlastins", "seq_pool_stride: 2", Column({5, 4, 2, 7})},
      {"seqlastins", "seq_pool_stride: 2 select_first: true", Column({1, 5, 4, 6})},
      {"max", "seq_pool_stride: 3", Column({5, 4, 7})},
      {"max", "output_max_index: true", Column({1, 6})},
      {"average", "average_strategy: 'average'", Column({3, 6.5})},
      {"average", "average_strategy: 'squarerootn' trans_type: 'seq'", Column({1, 7, 9.192388})}};
  for (const auto& [type, rest, pooled] : cases) {
    EXPECT_THAT(Fetch(OnColumn(type, rest), NestedBatch()), GivesNear(pooled)) << type << rest;
  }
}

TEST(PaddleSequences, GiveTheirStartsToTheNextLayer) {
  const std::vector<std::pair<std::string, Tensor>> cases = {
      {Layer("h", "max", 1, In("x") + "trans_type: 'seq'"), Column({6, 7})},
      {Layer("h", "max", 1, In("x") + "seq_pool_stride: 2"), Column({11, 7})},
      {Layer("h", "seqconcat", 1, In("x") + In("x")), Column({30, 26})},
      {Layer("m", "max", 1, In("x")) + Layer("h", "expand", 1, In("m") + In("x")),
       Column({25, 14})},
      {Layer("h", "addto", 1, In("x") + "active_type: 'sequence_softmax'"), Column({1, 1})},
      {Layer("r", "featmap_expand", 2, In("x") + "num_filters: 2") +
           Layer("h", "seqreshape", 1, In("r")),
       Column({30, 26})}};
  const std::string sum = Layer("y", "average", 1, In("h") + "average_strategy: 'sum'");
  for (const auto& [layers, sums] : cases) {
    EXPECT_THAT(Fetch(absl::StrCat(Data("x", 1), layers, sum), NestedBatch()), GivesNear(sums))
        << layers;
  }
}

TEST(PaddleSequences, RefuseStartsThatDoNotFit) {
  ASSERT_OK_AND_ASSIGN(const Session session, Open(OnColumn("max", "trans_type: 'seq'")));
  const std::vector<std::pair<Tensor, std::string>> cases = {
      {IntVector({}), "x/starts must start with 0"},
      {IntVector({1, 7}), "x/starts must start with 0"},
      {IntVector({0, 5, 5, 7}), "x/starts must rise"},
      {IntVector({0, 5}), "must end with the number of rows"},
      {IntVector({0, 2, 7}), "sub_starts must include"}};
  for (const auto& [starts, error] : cases) {
    Feeds feeds = NestedBatch();
    feeds[1].second = starts;
    EXPECT_THAT(Fetch(session, feeds, "y"), FailsWith(error));
  }
}

// A recurrent layer of size 1, and its step on plain numbers.
struct Recurrence {
  std::string type;
  int parts;
  int biases;
  void (*step)(const float* x, const float* w, const float* b, double& h, double& c);
};

void ExpectRecurrence(const Recurrence& r, bool reversed) {
  const std::string config =
      Data("x", r.parts) + Parameter("w", {r.parts}) + Parameter("b", {r.biases}) +
      Layer("y", r.type, 1,
            In("x", "w") +
                "bias_parameter_name: 'b' active_type: 'tanh' active_gate_type: 'sigmoid' "
                "active_state_type: 'square' reversed: " +
                (reversed ? "true" : "false"));
  const std::vector<int32_t> starts = {0, 1, 4, 6};
  const Tensor x = Random<float>({6, r.parts});
  const Tensor w = Random<float>({r.parts});
  const Tensor b = Random<float>({r.biases});
  std::vector<float> expected(6);
  for (int s = 0; s < 3; ++s) {
    double h = 0;
    double c = 0;
    for (int t = 0; t < starts[s + 1] - starts[s]; ++t) {
      const int row = reversed ? starts[s + 1] - 1 - t : starts[s] + t;
      r.step(&x.values<float>()[row * r.parts], w.values<float>().data(), b.values<float>().data(),
             h, c);
      expected[row] = h;
    }
  }
  const Feeds feeds = {{"w", w}, {"x", x}, {"b", b}, {"x/starts", IntVector(starts)}};
  EXPECT_THAT(Fetch(config, feeds), GivesNear(Column(expected)));
  ExpectGradientOfFirstFeed(config, feeds);
}

TEST(PaddleRecurrence, Plain) {
  const auto step = [](const float* x, const float* w, const float* b, double& h, double& /*c*/) {
    h = std::tanh(x[0] + b[0] + h * w[0]);
  };
  ExpectRecurrence({"recurrent", 1, 1, step}, /*reversed=*/false);
}

TEST(PaddleRecurrence, LstmWithPeepholes) {
  const auto step = [](const float* x, const float* w, const float* b, double& h, double& c) {
    const auto z = [&](int i) { return x[i] + b[i] + h * w[i]; };
    c = std::tanh(z(0)) * Logistic(z(1) + c * b[4]) + c * Logistic(z(2) + c * b[5]);
    h = Logistic(z(3) + c * b[6]) * c * c;
  };
  ExpectRecurrence({"lstmemory", 4, 7, step}, /*reversed=*/true);
}

TEST(PaddleRecurrence, Gru) {
  const auto step = [](const float* x, const float* w, const float* b, double& h, double& /*c*/) {
    const double update = Logistic(x[0] + b[0] + h * w[0]);
    const double reset = Logistic(x[1] + b[1] + h * w[1]);
    h = (1 - update) * h + update * std::tanh(x[2] + b[2] + reset * h * w[2]);
  };
  ExpectRecurrence({"gated_recurrent", 3, 3, step}, /*reversed=*/false);
}

}  // namespace
}  // namespace sluice::testing::paddle
