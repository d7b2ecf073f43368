// Which variables of a model are trained, and what is saved of them. write_models.py made the
// SavedModels.
#include "sluice/graph_io.h"
#include "storage/checkpoint/checkpoint.h"
#include "tests/test_kit.h"

namespace sluice::testing {
namespace {

// Where Keras has the weights of the model "keras". All but the mean are 1.
constexpr const char* kFrozenKey = "variables/0/.ATTRIBUTES/VARIABLE_VALUE";
constexpr const char* kMeanKey = "variables/1/.ATTRIBUTES/VARIABLE_VALUE";
constexpr const char* kVarianceKey = "variables/2/.ATTRIBUTES/VARIABLE_VALUE";
constexpr const char* kHeadKey = "variables/3/.ATTRIBUTES/VARIABLE_VALUE";

class FineTuning : public ::testing::Test {
 protected:
  // Takes a step of 0.25 down the model's output at x = 1, and saves the variables.
  absl::StatusOr<internal::Checkpoint> Tune(const Graph& model) const {
    const Signature& signature = model.signatures().at("serving_default");
    const GraphBuilder graph(model);
    const Operation step =
        Minimize(graph.FindOutput(signature.outputs.begin()->second), GradientDescent{0.25});
    SLUICE_ASSIGN_OR_RETURN(const Session session, Session::Create(graph));
    SLUICE_RETURN_IF_ERROR(
        session.Run({{signature.inputs.at("x"), Floats({1, 1}, {1})}}, {}, {step}));
    SLUICE_RETURN_IF_ERROR(session.Save(prefix));
    return internal::Checkpoint::Open(prefix);
  }

  absl::StatusOr<Tensor> OutputAfterRestoring(const Graph& model) const {
    SLUICE_ASSIGN_OR_RETURN(const Session session, Session::Create(model));
    SLUICE_RETURN_IF_ERROR(session.Restore(prefix));
    const Signature& signature = model.signatures().at("serving_default");
    SLUICE_ASSIGN_OR_RETURN(const auto fetched,
                            session.Run({{signature.inputs.at("x"), Floats({1, 1}, {1})}},
                                        {signature.outputs.begin()->second}));
    return fetched.front();
  }

  const ScratchFolder folder;
  const std::filesystem::path prefix = folder.path() / "tuned";
  const Graph keras = LoadGraph(MODELS "/keras").value();
};

TEST_F(FineTuning, LeavesAFrozenKerasLayerAndBatchNormsStatisticsAlone) {
  ASSERT_OK_AND_ASSIGN(const auto tuned, Tune(keras));
  EXPECT_THAT(tuned.Read(kFrozenKey), Gives(Floats({1, 1}, {1})));
  EXPECT_THAT(tuned.Read(kMeanKey), Gives(Floats({1}, {0})));
  EXPECT_THAT(tuned.Read(kVarianceKey), Gives(Floats({1}, {1})));
}

TEST_F(FineTuning, SavesAKerasWeightUnderBothItsNamesWithoutAWarning) {
  ::testing::internal::CaptureStderr();
  const absl::StatusOr<internal::Checkpoint> tuned = Tune(keras);
  const absl::StatusOr<Tensor> output = OutputAfterRestoring(keras);
  EXPECT_EQ(::testing::internal::GetCapturedStderr(), "");
  ASSERT_THAT(tuned, IsOk());
  EXPECT_THAT(tuned->Read(kHeadKey), GivesNear(Floats({1, 1}, {0.75})));
  EXPECT_THAT(output, GivesNear(Floats({1, 1}, {0.75})));
}

// Release 0.1.0 saved such checkpoints.
TEST_F(FineTuning, RestoresTheWeightThatTheSignatureReadsIfItsTwinDiffers) {
  ASSERT_OK_AND_ASSIGN(const auto tuned, Tune(keras));
  std::vector<internal::TensorToStore> tensors;
  for (const auto& [key, stored] : tuned.tensors()) {
    tensors.push_back({key, key == kHeadKey ? Floats({1, 1}, {1}) : tuned.Read(key).value()});
  }
  ASSERT_THAT(internal::WriteCheckpoint(prefix, tensors), IsOk());
  EXPECT_THAT(OutputAfterRestoring(keras), GivesNear(Floats({1, 1}, {0.75})));
}

TEST_F(FineTuning, TellsVariablesOfOneNameApart) {
  ASSERT_OK_AND_ASSIGN(const auto tuned, Tune(LoadGraph(MODELS "/namesakes").value()));
  EXPECT_THAT(tuned.Read("a/.ATTRIBUTES/VARIABLE_VALUE"), Gives(Floats({}, {1 - (0.25 * 2)})));
  EXPECT_THAT(tuned.Read("b/.ATTRIBUTES/VARIABLE_VALUE"), Gives(Floats({}, {2})));
}

// The variables "listed", "fixed" and "added" after a step from 0 down their sum, in a MetaGraphDef
// that has these collections.
absl::StatusOr<std::vector<Tensor>> TrainedWith(const std::string& collections) {
  const GraphBuilder written;
  const auto variable = [&](const char* name) {
    return Variable(written.Named(name), Zeros(written, {}));
  };
  Identity(written.Named("loss"), variable("listed") + variable("fixed") + variable("added"));
  InitializeVariables(written);
  const std::string nodes = SerializeGraph(written.Build().value(), GraphFormat::kText).value();
  SLUICE_ASSIGN_OR_RETURN(Graph model, ParseGraph("graph_def {" + nodes + "}" + collections));
  const GraphBuilder graph(std::move(model));
  const Operation step = Minimize(graph.FindOutput("loss"), GradientDescent{1});
  SLUICE_ASSIGN_OR_RETURN(const Session session, Session::Create(graph));
  SLUICE_RETURN_IF_ERROR(session.Run({}, {}, {"init"}));
  SLUICE_RETURN_IF_ERROR(session.Run({}, {}, {step}));
  return session.Run({}, {"listed", "fixed", "added"});
}

auto AreScalars(float listed, float fixed, float added) {
  return IsOkAndHolds(ElementsAre(TensorEq<float>({}, {listed}), TensorEq<float>({}, {fixed}),
                                  TensorEq<float>({}, {added})));
}

TEST(Collections, SayWhichVariablesAreNotTrainable) {
  // Each value is a VariableDef with only a name.
  const std::string all = R"(collection_def {
      key: 'variables' value { bytes_list { value: ['\n\010listed:0', '\n\007fixed:0'] } } })";
  const std::string trainable =
      "collection_def { key: 'trainable_variables' value { node_list { value: 'listed:0' } } }";
  EXPECT_THAT(TrainedWith(all + trainable), AreScalars(-1, 0, -1));
  EXPECT_THAT(TrainedWith(all), AreScalars(0, 0, -1));
}

}  // namespace
}  // namespace sluice::testing
