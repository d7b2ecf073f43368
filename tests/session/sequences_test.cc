// Random sequences of calls on one session, against plain loops. All numbers are small integers, so
// each result is exact however it is computed.
#include <algorithm>
#include <map>
#include <random>
#include <thread>

#include "tests/test_kit.h"

namespace sluice::testing {
namespace {

// Such a width is no multiple of a vector's, so a product packs its weights.
constexpr int kRows = 40;
constexpr int kColumns = 50;

using Matrix = std::vector<float>;

Matrix ElementsOf(const Tensor& tensor) {
  return {tensor.values<float>().begin(), tensor.values<float>().end()};
}

// One variable: the nodes that use it, and what a plain program says of its value.
class Subject {
 public:
  Subject(const GraphBuilder& graph, decltype(Variable) declare, uint32_t seed)
      : bits_(seed), value_(Draw(kRows * kColumns)) {
    const Output w = declare(graph, Const(graph, Floats({kRows, kColumns}, value_)));
    const bool is_resource = w.dtype() == DType::kResource;
    x_ = Placeholder(graph, DType::kFloat, {kUnknownDim, kRows});
    operand_ = Placeholder(graph, DType::kFloat, {kRows, kColumns});
    read_ = ReadVariable(w);
    // Product i is i + 1 times x * w. The first two can share their packed weights.
    products_ = {MatMul(x_, read_), MatMul(x_ * 2, read_), MatMul(x_, read_) * 3,
                 MatMul(x_, read_ * 4)};
    assign_ = Assign(w, operand_);
    for (const bool locks : {false, true}) {
      steps_.push_back(AddOp(is_resource ? "ResourceApplyGradientDescent" : "ApplyGradientDescent",
                             {w, 1.0F, operand_}, {{"use_locking", locks}}));
    }
  }

  void MakeACall(const Session& session) {
    switch (bits_() % 6) {
      case 0:
        Train(session);
        break;
      case 1:
        Set(session);
        break;
      case 2:
        Fetch(session);
        break;
      default:
        Multiply(session);
    }
    for (const auto& [tensor, value] : fetched_) ASSERT_TRUE(ElementsOf(tensor) == value);
  }

  // The variable's values since the last call.
  std::vector<Matrix> TakeHistory() { return std::exchange(history_, {value_}); }

  void ExpectRestoredToOneOf(const Session& session, const std::vector<Matrix>& values) {
    value_ = ElementsOf(session.Run({}, {read_}).value()[0]);
    history_ = {value_};
    EXPECT_GT(std::ranges::count(values, value_), 0);
  }

 private:
  Matrix Draw(int size) {
    Matrix values(size);
    for (float& value : values) value = static_cast<float>(bits_() % 5) - 2;
    return values;
  }

  void Train(const Session& session) {
    for (auto steps = 1 + (bits_() % 4); steps > 0; --steps) {
      const Matrix gradient = Draw(kRows * kColumns);
      ASSERT_THAT(
          session.Run({{operand_, Floats({kRows, kColumns}, gradient)}}, {}, {steps_[bits_() % 2]}),
          IsOk());
      std::ranges::transform(value_, gradient, value_.begin(), std::minus());
      history_.push_back(value_);
    }
  }

  void Set(const Session& session) {
    history_.push_back(value_ = Draw(kRows * kColumns));
    const Tensor given = Floats({kRows, kColumns}, value_);
    ASSERT_THAT(session.Run({{operand_, given}}, {}, {assign_}), IsOk());
    Hold(given);
  }

  void Fetch(const Session& session) { Hold(session.Run({}, {read_}).value()[0]); }

  // Such a tensor must keep its value.
  void Hold(const Tensor& tensor) {
    if (fetched_.size() > 2) fetched_.clear();
    fetched_.emplace_back(tensor, value_);
  }

  // At times often enough that the plan takes the variable for a constant again.
  void Multiply(const Session& session) {
    const int number = static_cast<int>(bits_() % products_.size());
    if (!plans_.contains(number) || bits_() % 4 == 0) {
      plans_.insert_or_assign(
          number, session.Compile({.feeds = {x_}, .fetches = {products_[number]}}).value());
    }
    const int batch = 1 + static_cast<int>(bits_() % 2);
    const Matrix x = Draw(batch * kRows);
    Matrix expected(batch * kColumns);
    for (int i = 0; i < batch * kRows; ++i) {
      for (int j = 0; j < kColumns; ++j) {
        expected[(i / kRows * kColumns) + j] +=
            static_cast<float>(number + 1) * x[i] * value_[(i % kRows * kColumns) + j];
      }
    }
    for (int runs = bits_() % 2 == 0 ? 1 : 20; runs > 0; --runs) {
      ASSERT_OK_AND_ASSIGN(const auto fetched, plans_.at(number).Run({Floats({batch, kRows}, x)}));
      ASSERT_TRUE(ElementsOf(fetched[0]) == expected) << "product " << number << ", run " << runs;
    }
  }

  std::mt19937 bits_;
  Matrix value_;
  std::vector<Matrix> history_ = {value_};
  std::vector<std::pair<Tensor, Matrix>> fetched_;
  std::map<int, Plan> plans_;
  Output x_;
  Output operand_;
  Output read_;
  std::vector<Output> products_;
  Operation assign_;
  std::vector<Operation> steps_;
};

// In each round, each variable has a thread that makes calls on it while two others save. A
// checkpoint must hold one of the values that each variable had in that round.
void CheckSequence(uint32_t seed) {
  const GraphBuilder graph;
  std::vector<Subject> subjects;
  for (const auto declare : {Variable, ResourceVariable, Variable}) {
    subjects.emplace_back(graph, declare, (10 * seed) + subjects.size());
  }
  ASSERT_OK_AND_ASSIGN(const Session session, Session::Create(graph, {.threads = 2}));
  const ScratchFolder folder;
  const std::filesystem::path prefix = folder.path() / "ckpt";
  std::mt19937 bits(seed);
  std::vector<std::vector<Matrix>> saved(subjects.size());
  for (int round = 0; round < 6 && !::testing::Test::HasFailure(); ++round) {
    const bool saves = round == 0 || bits() % 2 == 0;
    std::vector<std::jthread> threads;
    threads.reserve(subjects.size());
    for (Subject& subject : subjects) {
      threads.emplace_back([&] {
        for (int call = 0; call < 8; ++call) subject.MakeACall(session);
      });
    }
    for (int i = 0; saves && i < 2; ++i) {
      threads.emplace_back([&] { EXPECT_THAT(session.Save(prefix), IsOk()); });
    }
    threads.clear();
    for (size_t i = 0; i < subjects.size(); ++i) {
      std::vector<Matrix> history = subjects[i].TakeHistory();
      if (saves) saved[i] = std::move(history);
    }
    if (bits() % 2 == 0) continue;
    ASSERT_THAT(session.Restore(prefix), IsOk());
    for (size_t i = 0; i < subjects.size(); ++i)
      subjects[i].ExpectRestoredToOneOf(session, saved[i]);
  }
}

TEST(Sequences, OfCallsAgreeWithPlainLoops) {
  for (uint32_t seed = 0; seed < 4 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    CheckSequence(seed);
  }
}

// One thread adds 1 to every element without locking, so any whole value has all elements equal.
TEST(Sequences, WhatIsFetchedOrSavedBesideLockFreeTrainingIsWholeAndStaysSo) {
  const auto is_whole = [](const Tensor& tensor) {
    return std::ranges::count(tensor.values<float>(), tensor.scalar<float>()) == tensor.size();
  };
  for (const auto declare : {Variable, ResourceVariable}) {
    const GraphBuilder graph;
    const Output w = declare(graph, Zeros(graph, {200'000}));
    const Output value = ReadVariable(w);
    const Operation step = AddOp(
        w.dtype() == DType::kResource ? "ResourceApplyGradientDescent" : "ApplyGradientDescent",
        {w, -1.0F, Fill(graph, {200'000}, 1.0)}, {{"use_locking", false}});
    ASSERT_OK_AND_ASSIGN(const Session session, Session::Create(graph, {.threads = 1}));
    ASSERT_OK_AND_ASSIGN(const Session reader, Session::Create(graph, {.threads = 1}));
    const ScratchFolder folder;
    const std::jthread trainer([&](const std::stop_token& stop) {
      while (!stop.stop_requested()) EXPECT_THAT(session.Run({}, {}, {step}), IsOk());
    });
    for (int i = 0; i < 5; ++i) {
      const Tensor fetched = session.Run({}, {value}).value()[0];
      const auto first = fetched.scalar<float>();
      ASSERT_THAT(session.Save(folder.path() / "ckpt"), IsOk());
      ASSERT_THAT(reader.Restore(folder.path() / "ckpt"), IsOk());
      EXPECT_TRUE(is_whole(reader.Run({}, {value}).value()[0]));
      EXPECT_TRUE(is_whole(fetched) && fetched.scalar<float>() == first);
    }
  }
}

TEST(Sequences, AReadOfAReferenceSeesALaterUpdateWhoeverHoldsTheOldValue) {
  const GraphBuilder graph;
  const Output v = Variable(graph, Const(graph, Floats({1}, {1})));
  const Output read = AddOp("Identity", {v}).output();
  const auto after_read = graph.ControlDependencies({read.operation()});
  const auto after_update = graph.ControlDependencies({AssignAdd(v, Floats({1}, {10}))});
  const Output seen = -read;
  ASSERT_OK_AND_ASSIGN(const Session session, Session::Create(graph));
  const Tensor held = session.Run({}, {v}).value()[0];
  EXPECT_THAT(session.Run({}, {seen}).value()[0], TensorEq(Floats({1}, {-11})));
  EXPECT_THAT(held, TensorEq(Floats({1}, {1})));
}

}  // namespace
}  // namespace sluice::testing
