// Each folder here holds what one release wrote (see `write`), which every later one must open.

#include "tests/shell.h"

namespace sluice::testing {
namespace {

namespace fs = std::filesystem;

std::vector<std::string> Releases() {
  std::vector<std::string> versions;
  for (const auto& entry : fs::directory_iterator(RELEASES)) {
    if (entry.is_directory()) versions.push_back(entry.path().filename());
  }
  return versions;
}

class FilesOfARelease : public ::testing::TestWithParam<std::string> {
 protected:
  FilesOfARelease() { fs::copy(fs::path(RELEASES) / GetParam(), folder_.path()); }

  // What the command prints, or its complaint.
  std::string Printed(const std::string& command) const {
    const Outcome outcome = Shell(folder_, "PATH='" PROGRAMS "':$PATH; " + command);
    return outcome.exit_code == 0 ? outcome.out : "failed: " + outcome.err;
  }

 private:
  ScratchFolder folder_;
};

TEST_P(FilesOfARelease, GraphsRunOnTheCheckpointAndTheArray) {
  for (const std::string graph : {"graph.pb", "graph.pbtxt", "graph.meta"}) {
    EXPECT_EQ(Printed("sluice run " + graph +
                      " --restore checkpoint --feed x=x.npy --fetch y --fetch grad/x --fetch note"),
              "y: float32[2] [4 9]\ngrad/x: float32[2] [2 3]\nnote: string[] \"kept\"\n");
  }
  EXPECT_EQ(Printed("sluice run frozen.pb --feed x=x.npy --fetch y"), "y: float32[2] [4 9]\n");
}

TEST_P(FilesOfARelease, ADamagedCheckpointIsNamed) {
  EXPECT_THAT(Printed("sed -i s/kept/lost/ checkpoint.data-00000-of-00001 && "
                      "sluice run graph.pb --restore checkpoint --fetch note"),
              HasSubstr("'note': checkpoint.data-00000-of-00001: it is damaged"));
}

TEST_P(FilesOfARelease, TheLogAndTheTraceAreRead) {
  EXPECT_THAT(Printed("sluice log placement.log --json"), HasSubstr(R"("y": "cpu:0")"));
  EXPECT_THAT(Printed("sluice place graph.pb --costs trace.json --strategy balanced --fetch y"),
              HasSubstr("y: /job:localhost"));
}

TEST_P(FilesOfARelease, VectorsKeepTheirWordsAndValues) {
  const auto as_text = [&](const std::string& file) {
    return Printed("sluice-word2vec convert " + file + " out.txt && cat out.txt");
  };
  for (const char* file : {"vectors.bin", "vectors.txt", "vectors.gguf"}) {
    EXPECT_EQ(as_text(file), "4 2\neast 1 0\nnorth 0 2\nnortheast 3 4\nsüd 0 -1\n") << file;
  }
  EXPECT_THAT(as_text("q8_0.gguf"), ::testing::ContainsRegex("northeast 2.99[0-9]* 3.99"));
  EXPECT_EQ(Printed("sluice run vectors.pb --feed-string words=north --fetch vectors"),
            "vectors: float32[2] [0 2]\n");
}

TEST_P(FilesOfARelease, AFinishedJobResumesToItsVectorsWithoutTraining) {
  EXPECT_THAT(
      Printed("sluice-word2vec train '" RELEASES "/compass.txt' -o out.txt --resume "
              "--checkpoint job --dimensions 4 --min-count 1 2>&1 && cmp out.txt job.txt"),
      AllOf(HasSubstr("Wrote out.txt"), Not(HasSubstr("words/s")), Not(HasSubstr("failed"))));
}

INSTANTIATE_TEST_SUITE_P(Each, FilesOfARelease, ::testing::ValuesIn(Releases()));

}  // namespace
}  // namespace sluice::testing
