// A text of any size, which is read anew for each pass over it.
#pragma once

#include <functional>
#include <iosfwd>
#include <string>

#include <absl/container/flat_hash_set.h>

#include "word2vec/text/input.h"

namespace word2vec {

class Text {
 public:
  struct Options {
    bool normalize = false;
    int threads = 0;  // 0 is one for each core.
  };

  Text(Input input, const Options& options, std::ostream& messages)
      : input_(std::move(input)), options_(options), messages_(messages) {}

  // From now on, "new york" in `pairs` is read as the word "new_york".
  void JoinPhrases(absl::flat_hash_set<std::string> pairs) { phrases_ = std::move(pairs); }

  // `work` is called on several threads, with stretches whose white space is ASCII. What it returns
  // is called on one, in the order of the text.
  using Conclusion = std::function<absl::Status()>;
  absl::Status Pass(absl::FunctionRef<Conclusion(absl::string_view)> work);

 private:
  std::string Cleaned(std::string stretch) const;

  Input input_;
  Options options_;
  std::ostream& messages_;
  absl::flat_hash_set<std::string> phrases_;
  bool has_warned_ = false;
};

}  // namespace word2vec
