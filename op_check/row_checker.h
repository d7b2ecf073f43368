// Running the rows of llama.cpp's op table, and holding them to a plain reference.
#pragma once

#include <map>
#include <random>
#include <string>
#include <vector>

#include <absl/status/statusor.h>

#include "op_check/row_graph.h"
#include "sluice/session.h"

namespace sluice::internal {

class RowChecker {
 public:
  struct Result {
    std::string inputs;  // Such as "f32[2,3] i32[4]".
    std::string outputs;
    double seconds = 0;  // Of the quickest run, if it was timed.
  };

  explicit RowChecker(SessionOptions options = {}, bool is_timed = false)
      : options_(std::move(options)), is_timed_(is_timed) {}

  // The error says why the row did not run, or where it disagreed. Its inputs are random, and the
  // same each time.
  absl::StatusOr<Result> Check(absl::string_view ggml_op, absl::string_view params);

 private:
  absl::StatusOr<Tensor> Draw(const RowGraph::Input& input);
  absl::StatusOr<Tensor> DrawNormals(const Shape& shape);
  absl::StatusOr<Tensor> DrawBlocks(const Shape& shape, const std::string& format_name);

  SessionOptions options_;
  bool is_timed_;
  std::mt19937 random_;
  // Inputs are cut from these, since making each anew would take most of the time.
  std::vector<float> normals_;
  std::map<std::string, std::vector<uint8_t>> blocks_by_format_;
};

}  // namespace sluice::internal
