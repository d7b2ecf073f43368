#include <fstream>

#include <absl/strings/str_cat.h>

#include "core/graph/graph_access.h"
#include "sluice/file.h"
#include "sluice/graph_io.h"
#include "tests/saved_model.h"

namespace sluice::testing {
namespace {

absl::StatusOr<Tensor> Serve(const Session& session, const RunSpec& spec, const Tensor& x) {
  SLUICE_ASSIGN_OR_RETURN(const Plan plan, session.Compile(spec));
  SLUICE_ASSIGN_OR_RETURN(const std::vector<Tensor> fetched, plan.Run({x}));
  return fetched.front();
}

class SavedModel : public ::testing::Test {
 protected:
  absl::StatusOr<Session> Load() const {
    SLUICE_ASSIGN_OR_RETURN(Graph graph, LoadGraph(model));
    return Session::Create(std::move(graph));
  }
  static absl::StatusOr<Tensor> Weights(const Session& session) {
    return Serve(session, {.feeds = {"x"}, .fetches = {"y"}, .signature = "serving_default"},
                 Tensor::Scalar(1.0F));
  }

  const ScratchFolder folder;
  const std::filesystem::path model = WriteSavedModel(folder);
  const std::filesystem::path prefix = folder.path() / "ckpt";
};

TEST_F(SavedModel, StartsWithItsVariablesAndTables) {
  ASSERT_OK_AND_ASSIGN(const Session session, Load());
  EXPECT_THAT(Weights(session), Gives(Floats({2}, {2, 3})));
  EXPECT_THAT(Serve(session, {.feeds = {"word"}, .fetches = {"line"}, .signature = "lookup"},
                    Tensor::Vector<std::string>({"one", "two", "zero"})),
              Gives(Tensor::Vector<std::string>({"1", "", "0"})));
}

TEST_F(SavedModel, OffersTheRightNamesForWrongOnes) {
  ASSERT_OK_AND_ASSIGN(const Session session, Load());
  EXPECT_THAT(session.Compile({.signature = "serve"}), FailsWith("'lookup' and 'serving_default'"));
  EXPECT_THAT(session.Compile({.feeds = {"in"}, .signature = "serving_default"}),
              FailsWith("has no input 'in'; it has 'x'"));
  EXPECT_THAT(LoadGraph(model, {.tags = {"train"}}), FailsWith("Choose 'serve'"));
  EXPECT_THAT(LoadGraph(folder.path()), FailsWith("no saved_model.pb"));
}

TEST_F(SavedModel, SavesUnderItsSaversNamesAndNewVariablesUnderTheirOwn) {
  const GraphBuilder graph(LoadGraph(model).value());
  const Operation change = Assign(graph.FindOutput("w"), Floats({2}, {4, 5}));
  Variable(graph.Named("extra"), Const(graph, Int(7)));
  ASSERT_OK_AND_ASSIGN(const Session trained, Session::Create(graph));
  ASSERT_THAT(trained.Run({}, {}, {change}), IsOk());
  ASSERT_THAT(trained.Save(prefix), IsOk());

  ASSERT_OK_AND_ASSIGN(const auto checkpoint, internal::Checkpoint::Open(prefix));
  EXPECT_THAT(checkpoint.Read("model/w/VALUE"), Gives(Floats({2}, {4, 5})));
  EXPECT_THAT(checkpoint.Read("extra"), Gives(Int(7)));
  ASSERT_OK_AND_ASSIGN(const Session fresh, Load());
  ASSERT_THAT(fresh.Restore(prefix), IsOk());
  EXPECT_THAT(Weights(fresh), Gives(Floats({2}, {4, 5})));
}

TEST_F(SavedModel, StaysAsItIsIfACheckpointDoesNotFit) {
  ASSERT_OK_AND_ASSIGN(const Session session, Load());
  for (const internal::TensorToStore& wrong :
       {internal::TensorToStore{"other", Floats({2}, {0, 0})},
        {"model/w/VALUE", Floats({1}, {0})},
        {"model/w/VALUE", IntVector({0, 0})}}) {
    ASSERT_THAT(internal::WriteCheckpoint(prefix, {wrong}), IsOk());
    EXPECT_THAT(session.Restore(prefix), FailsWith(prefix.string()));
    EXPECT_THAT(Weights(session), Gives(Floats({2}, {2, 3})));
  }
}

TEST_F(SavedModel, KeepsAWeightThatItsSaverKnowsOnlyIfTheCheckpointMayLackIt) {
  const GraphBuilder graph(LoadGraph(model).value());
  const Output extra = Variable(graph.Named("extra"), Const(graph, Int(7)));
  ASSERT_THAT(internal::WriteCheckpoint(prefix, {{"extra", Int(8)}}), IsOk());
  ASSERT_OK_AND_ASSIGN(const Session session,
                       Session::Create(graph, {.on_warning = [](absl::string_view) {}}));
  EXPECT_THAT(session.Restore(prefix), FailsWith("has no tensor 'model/w/VALUE'"));
  ASSERT_THAT(session.Restore(prefix, {.allow_missing = true}), IsOk());
  EXPECT_THAT(Weights(session), Gives(Floats({2}, {2, 3})));
  EXPECT_THAT(session.Run({}, {extra}), IsOkAndHolds(ElementsAre(TensorEq(Int(8)))));
}

TEST_F(SavedModel, RefusesOnlyTheRunsThatNeedAnInitialiserThatCannotRun) {
  std::string text = kSavedModelText;
  text.replace(text.find("InitializeTableFromTextFileV2"), 10, "Unheard");
  ASSERT_THAT(WriteFile(model / "saved_model.pbtxt", text), IsOk());
  ASSERT_OK_AND_ASSIGN(const Session session, Load());
  EXPECT_THAT(Weights(session), Gives(Floats({2}, {2, 3})));
  EXPECT_THAT(session.Compile({.feeds = {"word"}, .fetches = {"line"}, .signature = "lookup"}),
              AllOf(FailsWith("the model's initialiser sets it up"), FailsWith("Unheard")));
}

// Its weights are large enough to be mapped.
class LargeSavedModel : public SavedModel {
 protected:
  static constexpr int kSize = 3'000'000;

  void SetUp() override {
    std::string text = kSavedModelText;
    const std::string small = "dim { size: 2 }";
    text.replace(text.find(small), small.size(), absl::StrCat("dim { size: ", kSize, " }"));
    ASSERT_THAT(WriteFile(model / "saved_model.pbtxt", text), IsOk());
    ASSERT_THAT(internal::WriteCheckpoint(own, {{"model/w/VALUE", All(1)}}), IsOk());
  }
  static Tensor All(float value) { return Tensor::Vector<float>(std::vector(kSize, value)); }
  static float LastWeight(const Session& session) {
    return Weights(session).value().values<float>().back();
  }

  const std::filesystem::path own = model / "variables/variables";
  const std::filesystem::path data = own.string() + ".data-00000-of-00001";
};

TEST_F(LargeSavedModel, TrainsWithoutChangingItsFileAndOutlivesASaveOverIt) {
  const GraphBuilder graph(LoadGraph(model).value());
  const Operation step =
      ScatterAdd(graph.FindOutput("w"), IntVector({kSize - 1}), Floats({1}, {2}));
  ASSERT_OK_AND_ASSIGN(const Session trained, Session::Create(graph));
  ASSERT_OK_AND_ASSIGN(const Session serving, Load());
  ASSERT_THAT(trained.Run({}, {}, {step}), IsOk());
  EXPECT_EQ(LastWeight(Load().value()), 1);
  ASSERT_THAT(trained.Save(own), IsOk());
  EXPECT_EQ(LastWeight(serving), 1);
  EXPECT_EQ(LastWeight(Load().value()), 3);
}

TEST_F(LargeSavedModel, FailsRatherThanReadAFileThatWasOverwritten) {
  ASSERT_OK_AND_ASSIGN(const Session session, Load());
  ASSERT_OK_AND_ASSIGN(const Tensor fetched, Weights(session));
  ASSERT_OK_AND_ASSIGN(const Tensor value, session.ValueOf("w"));
  std::filesystem::resize_file(data, 100);
  EXPECT_THAT(Weights(session), FailsWith("was overwritten"));
  EXPECT_THAT(session.Save(prefix), FailsWith("was overwritten"));
  EXPECT_EQ(fetched.values<float>().back(), 1);
  EXPECT_EQ(value.values<float>().back(), 1);
}

TEST_F(LargeSavedModel, TellsAFileThatWasTouchedFromOneWithOtherBytes) {
  ASSERT_OK_AND_ASSIGN(const Session session, Load());
  const auto written = std::filesystem::last_write_time(data);
  std::filesystem::last_write_time(data, written + std::chrono::hours(1));
  EXPECT_EQ(LastWeight(session), 1);
  std::fstream(data).write("new", 3);
  EXPECT_THAT(Weights(session), FailsWith("was overwritten"));
}

TEST_F(SavedModel, TouchesNoFileThatItWasNotGiven) {
  const Tensor other = Tensor::Scalar(folder.Write("other.txt", "two\n").string());
  ASSERT_OK_AND_ASSIGN(const Session session, Load());
  EXPECT_THAT(session.Run({{"path", other}}, {}, {"save"}), FailsWith("Use --save"));
  EXPECT_THAT(session.Run({{"asset", other}}, {}, {"fill"}), FailsWith("--allow-read"));
  ASSERT_OK_AND_ASSIGN(const Session allowed, Session::Create(LoadGraph(model).value(),
                                                              {.readable_paths = {folder.path()}}));
  EXPECT_THAT(allowed.Run({{"asset", other}}, {}, {"fill"}), IsOk());
}

Output MutableTable(const GraphBuilder& graph, const char* op, Dim width) {
  return graph.Named("table")
      .AddOp(op, {},
             {{"key_dtype", DType::kInt32},
              {"value_dtype", DType::kFloat},
              {"value_shape", PartialShape{width}}})
      .output();
}

TEST(Restore, BringsBackATableThatNoSaverNames) {
  const ScratchFolder folder;
  for (const std::string version : {"", "V2"}) {
    const std::string op = "MutableHashTableOfTensors" + version;
    const GraphBuilder graph;
    const Output table = MutableTable(graph, op.c_str(), 2);
    const Operation insert =
        graph.AddOp("LookupTableInsert" + version, {table, IntVector({7}), Floats({1, 2}, {1, 2})});
    const Output found =
        graph.AddOp("LookupTableFind" + version, {table, IntVector({7, 8}), Floats({2}, {0, 0})})
            .output();
    ASSERT_OK_AND_ASSIGN(const Session first, Session::Create(graph));
    ASSERT_THAT(first.Run({}, {}, {insert}), IsOk());
    ASSERT_THAT(first.Save(folder.path() / "ckpt"), IsOk());

    ASSERT_OK_AND_ASSIGN(const Session second, Session::Create(graph));
    ASSERT_THAT(second.Restore(folder.path() / "ckpt"), IsOk());
    EXPECT_THAT(second.Run({}, {found}).value()[0], TensorEq(Floats({2, 2}, {1, 2, 0, 0})));

    const GraphBuilder wider;
    MutableTable(wider, op.c_str(), 3);
    EXPECT_THAT(Session::Create(wider).value().Restore(folder.path() / "ckpt"),
                FailsWith("'table-values' is float32[1,2]"));
  }
}

TEST(Restore, BringsBackADenseTable) {
  const ScratchFolder folder;
  const GraphBuilder graph;
  const Output table = graph
                           .AddOp("MutableDenseHashTableV2", {Int(-1), Int(-2)},
                                  {{"value_dtype", DType::kInt32}, {"initial_num_buckets", 4}})
                           .output();
  const Operation insert = graph.AddOp("LookupTableInsertV2",
                                       {table, IntVector({7, 3, 11, 0}), IntVector({1, 2, 3, 4})});
  const Output found =
      graph.AddOp("LookupTableFindV2", {table, IntVector({11, 8}), Int(0)}).output();
  ASSERT_OK_AND_ASSIGN(const Session first, Session::Create(graph));
  ASSERT_THAT(first.Run({}, {}, {insert}), IsOk());
  ASSERT_THAT(first.Save(folder.path() / "ckpt"), IsOk());

  ASSERT_OK_AND_ASSIGN(const Session second, Session::Create(graph));
  ASSERT_THAT(second.Restore(folder.path() / "ckpt"), IsOk());
  EXPECT_THAT(second.Run({}, {found}).value()[0], TensorEq(IntVector({3, 0})));
}

TEST(Restore, LeavesAModelsTableRefusedUntilItHasBeenFilled) {
  const GraphBuilder graph;
  const Output table = MutableTable(graph, "MutableHashTableOfTensorsV2", 1);
  Variable(graph.Named("w"), Const(graph, Int(0)));
  const Operation stored =
      graph.AddOp("RestoreV2",
                  {Tensor::Scalar(std::string()), Tensor::Vector<std::string>({"keys", "values"}),
                   Tensor::Vector<std::string>({"", ""})},
                  {{"dtypes", std::vector{DType::kInt32, DType::kFloat}}});
  graph.Named("restore").AddOp("LookupTableImportV2", {table, stored.output(0), stored.output(1)});
  graph.Named("size").AddOp("LookupTableSizeV2", {table});
  Graph model = graph.Build().value();
  internal::ModelInfo info;
  info.file = "saved_model.pb";
  info.saver.restore_node = "restore";
  internal::GraphAccess::SetModel(model, std::move(info));
  ASSERT_OK_AND_ASSIGN(const Session session, Session::Create(model));

  const ScratchFolder folder;
  const auto restore = [&](const std::vector<internal::TensorToStore>& tensors) {
    SLUICE_RETURN_IF_ERROR(internal::WriteCheckpoint(folder.path() / "c", tensors));
    return session.Restore(folder.path() / "c", {.allow_missing = true});
  };
  EXPECT_THAT(restore({{"w", Int(1)}}), IsOk());
  EXPECT_THAT(session.Run({}, {"size"}), FailsWith("folder 'variables'"));
  EXPECT_THAT(restore({{"keys", IntVector({7})}, {"values", Floats({1, 2}, {1, 2})}}), Not(IsOk()));
  EXPECT_THAT(session.Run({}, {"size"}), FailsWith("folder 'variables'"));
  EXPECT_THAT(restore({{"keys", IntVector({7})}, {"values", Floats({1, 1}, {1})}}), IsOk());
  EXPECT_THAT(session.Run({}, {"size"}),
              IsOkAndHolds(ElementsAre(TensorEq(Tensor::Scalar<int64_t>(1)))));
}

class Restoring : public ::testing::Test {
 protected:
  Tensor Weights(const Session& session) const { return session.Run({}, {value}).value()[0]; }

  const ScratchFolder folder;
  const std::filesystem::path prefix = folder.path() / "ckpt";
  const GraphBuilder graph;
  const Output w = ResourceVariable(graph.Named("w"), Const(graph, Floats({2}, {1, -2})));
  const Output value = ReadVariable(w);
  const Output loss = Sum(Square(value));
};

TEST_F(Restoring, ResumesTrainingExactly) {
  const Operation step = Minimize(loss, Adagrad{.learning_rate = 0.1});
  ASSERT_OK_AND_ASSIGN(const Session first, Session::Create(graph));
  ASSERT_THAT(first.Run({}, {}, {step}), IsOk());
  ASSERT_THAT(first.Save(prefix), IsOk());
  ASSERT_OK_AND_ASSIGN(const Session second, Session::Create(graph));
  ASSERT_THAT(second.Restore(folder.path()), IsOk());
  for (const Session& session : {first, second}) ASSERT_THAT(session.Run({}, {}, {step}), IsOk());
  EXPECT_THAT(Weights(second), TensorEq(Weights(first)));
}

TEST_F(Restoring, FailsAndChangesNothingIfAWeightIsMissingUnlessAllowed) {
  ASSERT_THAT(internal::WriteCheckpoint(prefix, {{"w", Floats({2}, {5, 6})}}), IsOk());
  const Output later = Variable(graph.Named("later"), Const(graph, Int(3)));
  ASSERT_OK_AND_ASSIGN(const Session session,
                       Session::Create(graph, {.on_warning = [](absl::string_view) {}}));
  EXPECT_THAT(session.Restore(prefix), FailsWith("has no tensor 'later'"));
  EXPECT_THAT(Weights(session), TensorEq(Floats({2}, {1, -2})));
  ASSERT_THAT(session.Restore(prefix, {.allow_missing = true}), IsOk());
  EXPECT_THAT(session.Run({}, {value, later}),
              IsOkAndHolds(ElementsAre(TensorEq(Floats({2}, {5, 6})), TensorEq(Int(3)))));
}

TEST_F(Restoring, LetsTheStateOfANewOptimizerStartFresh) {
  ASSERT_THAT(internal::WriteCheckpoint(prefix, {{"w", Floats({2}, {5, 6})}}), IsOk());
  Minimize(loss, Adam{});
  // As TensorFlow writes it, with nothing to mark the slot.
  const Output slot = ResourceVariable(graph.Named("slot"), Zeros(graph, {2}));
  AddOp("ResourceApplyMomentum", {w, slot, 0.1F, value, 0.9F});
  std::vector<std::string> warnings;
  const auto keep = [&](absl::string_view warning) { warnings.emplace_back(warning); };
  ASSERT_OK_AND_ASSIGN(const Session session, Session::Create(graph, {.on_warning = keep}));
  ASSERT_THAT(session.Restore(prefix), IsOk());
  EXPECT_THAT(Weights(session), TensorEq(Floats({2}, {5, 6})));
  EXPECT_THAT(warnings, ElementsAre(AllOf(HasSubstr("'w/Adam'"), HasSubstr("'slot'"))));
}

}  // namespace
}  // namespace sluice::testing
