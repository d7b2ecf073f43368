// A text of any size, which is read anew for each pass over it.
#pragma once

#include <functional>
#include <iosfwd>
#include <optional>
#include <string>

#include "word2vec/text/input.h"
#include "word2vec/text/reading.h"

namespace sluice::word2vec {

class Text {
 public:
  struct Options {
    bool is_known_to_be_plain = false;  // If not, the first pass refuses JSON and the like.
    int threads = 0;                    // 0 is one for each core.
  };

  Text(Input input, const Options& options, std::ostream& messages)
      : input_(std::move(input)), options_(options), messages_(messages) {}

  // For a text that an earlier job has read, and that is checked against that.
  void TakeAsPlain() { options_.is_known_to_be_plain = true; }
  // It may be changed between passes.
  Reading& reading() { return reading_; }

  // `work` is called on several threads, with stretches whose white space is ASCII. What it returns
  // is called on one at a time, in the order of the text, while `work` goes on.
  using Conclusion = std::function<absl::Status()>;
  absl::Status Pass(absl::FunctionRef<Conclusion(absl::string_view)> work);

 private:
  absl::Status CheckEncoding(const std::string& file, absl::string_view stretch);
  std::string Cleaned(std::string stretch) const;

  Input input_;
  Options options_;
  std::ostream& messages_;
  Reading reading_;
  std::optional<Normalization> encoding_is_checked_for_;
  bool has_warned_ = false;
};

}  // namespace sluice::word2vec
