// Writing SavedModels. bench/check_saved_models.py has TensorFlow load such files.
#include "sluice/saved_model.h"

#include "sluice/file.h"
#include "sluice/graph_io.h"
#include "tests/saved_model.h"

namespace sluice::testing {
namespace {

namespace fs = std::filesystem;

absl::StatusOr<Tensor> Serve(const fs::path& model, const std::string& name, const Tensor& input) {
  SLUICE_ASSIGN_OR_RETURN(const Graph graph, LoadGraph(model));
  SLUICE_ASSIGN_OR_RETURN(const Signature signature, graph.FindSignature(name));
  SLUICE_ASSIGN_OR_RETURN(const Session session, Session::Create(graph));
  SLUICE_ASSIGN_OR_RETURN(const auto outputs,
                          session.Run({{signature.inputs.begin()->second, input}},
                                      {signature.outputs.begin()->second}));
  return outputs.front();
}

Tensor OneWord(const char* word) { return Tensor::Vector<std::string>({word}); }

class WritingASavedModel : public ::testing::Test {
 protected:
  std::vector<std::string> FolderContents() const {
    std::vector<std::string> names;
    for (const auto& entry : fs::directory_iterator(folder.path()))
      names.push_back(entry.path().filename());
    return names;
  }

  const ScratchFolder folder;
  const fs::path written = folder.path() / "written";
};

TEST_F(WritingASavedModel, KeepsAllOfALoadedOneButNothingOfTheOptimizer) {
  const fs::path original = WriteSavedModel(folder);
  fs::create_directories(original / "assets.extra/real");
  fs::create_directory_symlink("real", original / "assets.extra/link");
  folder.Write("model/assets.extra/real/requests", "warm");
  ASSERT_OK_AND_ASSIGN(const Graph model, LoadGraph(original));
  const GraphBuilder graph(model);
  const Operation step = Minimize(Sum(graph.FindOutput("out")), Momentum{.learning_rate = 1});
  ASSERT_OK_AND_ASSIGN(const Session session, Session::Create(graph));
  ASSERT_THAT(session.Run({{"in", Floats({2}, {1, 1})}}, {}, {step}), IsOk());
  ASSERT_THAT(WriteSavedModel(model, session, written), IsOk());
  fs::remove_all(original);

  EXPECT_THAT(Serve(written, "serving_default", Floats({2}, {1, 10})), Gives(Floats({2}, {1, 20})));
  EXPECT_THAT(Serve(written, "lookup", OneWord("one")), Gives(OneWord("1")));
  EXPECT_THAT(ReadFile(written / "assets.extra/link/requests"), IsOkAndHolds("warm"));
  EXPECT_THAT(ReadFile(written / "saved_model.pb"), IsOkAndHolds(HasSubstr("root")));  // An object.
  EXPECT_EQ(internal::Checkpoint::Open(written).value().tensors().size(), 1);
  EXPECT_THAT(FolderContents(), ElementsAre("written"));
}

TEST_F(WritingASavedModel, PutsTheContentsOfTablesAmongTheVariablesForANewSignature) {
  ASSERT_OK_AND_ASSIGN(const Graph model, LoadGraph(WriteSavedModel(folder)));
  const Signature lookup = {{{"a", "word"}}, {{"b", "line"}}};
  ASSERT_THAT(WriteSavedModel(model, Session::Create(model).value(), written, {{{"new", lookup}}}),
              IsOk());
  EXPECT_THAT(Serve(written, "new", OneWord("one")), Gives(OneWord("1")));
  EXPECT_THAT(Serve(written, "lookup", OneWord("one")), FailsWith("lookup"));
}

TEST_F(WritingASavedModel, TakesABuiltGraphWithALoopAndVariablesOfBothKinds) {
  const GraphBuilder graph;
  const Output x = Placeholder(graph.Named("_x"), DType::kFloat, {});
  const Output factor =
      ResourceVariable(graph.Named("_factor"), Const(graph, Tensor::Scalar(1.0F)));
  const Output offset = Variable(graph, Const(graph, Tensor::Scalar(0.5F)));
  const Output y = offset + While(
                                {x}, [](const std::vector<Output>& v) { return Less(v[0], 10); },
                                [&](const std::vector<Output>& v) {
                                  return std::vector{v[0] * ReadVariable(factor)};
                                })[0];
  const Operation set = Assign(factor, 3);
  ASSERT_OK_AND_ASSIGN(const Session session, Session::Create(graph));
  ASSERT_THAT(session.Run({}, {}, {set}), IsOk());
  const SavedModelOptions options = {{{"serving_default", {{{"x", x.name()}}, {{"y", y.name()}}}}}};
  ASSERT_THAT(WriteSavedModel(graph.Build().value(), session, written, options), IsOk());
  EXPECT_THAT(Serve(written, "serving_default", Tensor::Scalar(2.0F)),
              Gives(Tensor::Scalar(18.5F)));
  EXPECT_EQ(LoadGraph(written).value().signatures().at("serving_default").inputs.at("x"), "x:0");
}

TEST_F(WritingASavedModel, LeavesNothingBehindWhenItIsRefused) {
  const GraphBuilder graph;
  const Output x = Placeholder(graph.Named("x"), DType::kFloat);
  const Output y = x * Variable(graph.Named("w"), Zeros(graph, {2}));
  const Output table =
      graph.AddOp("HashTableV2", {}, {{"key_dtype", DType::kInt64}, {"value_dtype", DType::kInt64}})
          .output();
  const Output size = AddOp("LookupTableSizeV2", {table}).output();
  ASSERT_OK_AND_ASSIGN(const Graph model, graph.Build());
  ASSERT_OK_AND_ASSIGN(const Session session, Session::Create(model));
  const auto write = [&](const Signature& signature) {
    return WriteSavedModel(model, session, written, {{{"s", signature}}});
  };
  EXPECT_THAT(WriteSavedModel(model, session, written), FailsWith("it has no signature"));
  EXPECT_THAT(write({{}, {{"y", y.name()}}}), FailsWith("signature 's': it needs node 'x'"));
  EXPECT_THAT(write({{{"x", "x"}}, {{"y", y.name()}}}), FailsWith("'w'"));
  EXPECT_THAT(write({{}, {{"size", size.name()}}}), FailsWith("Run the node that fills it first"));
  EXPECT_THAT(FolderContents(), IsEmpty());

  EXPECT_THAT(CheckCanWriteSavedModel(folder.path() / "no" / "such"),
              FailsWith("cannot be written"));
  fs::create_directory(written);
  EXPECT_THAT(CheckCanWriteSavedModel(written), IsOk());
  EXPECT_THAT(CheckCanWriteSavedModel(folder.Write("written/notes", "mine")),
              FailsWith("is there already"));
  EXPECT_THAT(write({{{"x", "x"}}, {{"y", "x"}}}), FailsWith("is there already"));
}

}  // namespace
}  // namespace sluice::testing
