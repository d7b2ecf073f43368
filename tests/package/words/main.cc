// The snippet of docs/word2vec.md.

#include <iostream>

#include <sluice/status.h>
#include <sluice/word_vectors.h>

namespace sluice {
namespace {

absl::Status TrainAndAsk() {
  SLUICE_ASSIGN_OR_RETURN(
      const WordVectors vectors,
      WordVectors::Train({"LICENSE"}, {.normalize = true, .subwords = {{3, 6}}}));
  SLUICE_ASSIGN_OR_RETURN(const WordNeighbours nearest, vectors.Nearest("licence"));
  for (const auto& [id, cosine] : nearest)
    std::cout << vectors.words()[id] << ' ' << cosine << '\n';
  return vectors.Save("model.bin");
}

}  // namespace
}  // namespace sluice

int main() {
  const absl::Status status = sluice::TrainAndAsk();
  std::cerr << status << '\n';
  return status.ok() ? 0 : 1;
}
