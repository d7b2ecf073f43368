#include "word2vec/cli/original_flags.h"

#include <algorithm>
#include <map>

#include "sluice/status.h"

namespace sluice::word2vec {

absl::StatusOr<std::vector<std::string>> WithoutOriginalFlags(std::vector<std::string> arguments) {
  if (std::ranges::count(arguments, "-train") == 0) return arguments;
  if (arguments.front() == "train") arguments.erase(arguments.begin());
  const std::map<std::string, std::string> renamed = {
      {"-output", "--output"},    {"-size", "--dimensions"},       {"-window", "--window"},
      {"-sample", "--subsample"}, {"-negative", "--negatives"},    {"-threads", "--threads"},
      {"-iter", "--epochs"},      {"-min-count", "--min-count"},   {"-alpha", "--learning-rate"},
      {"-classes", "--classes"},  {"-save-vocab", "--save-vocab"}, {"-read-vocab", "--read-vocab"}};
  std::map<std::string, std::string> given = {{"-train", ""}, {"-size", "100"},   {"-cbow", "1"},
                                              {"-hs", "0"},   {"-negative", "5"}, {"-binary", "0"},
                                              {"-debug", "2"}};
  for (size_t i = 0; i < arguments.size(); i += 2) {
    const std::string& flag = arguments[i];
    if (!renamed.contains(flag) && !given.contains(flag)) {
      return InvalidArgument(
          "%s is not a flag of the original word2vec, whose flags cannot be mixed with others",
          flag);
    }
    if (i + 1 == arguments.size()) return InvalidArgument("%s needs a value", flag);
    given[flag] = arguments[i + 1];
  }
  for (const char* flag : {"-cbow", "-hs", "-binary"}) {
    if (given[flag] != "0" && given[flag] != "1") return InvalidArgument("%s must be 0 or 1", flag);
  }

  const bool is_cbow = given["-cbow"] == "1";
  given.try_emplace("-alpha", is_cbow ? "0.05" : "0.025");
  if (given.contains("-read-vocab")) given.try_emplace("-min-count", "5");
  std::vector<std::string> result = {"train", "--model", is_cbow ? "cbow" : "skip-gram", "--format",
                                     given["-binary"] == "1" ? "binary" : "text"};
  if (given["-hs"] == "1") result.insert(result.end(), {"--loss", "hierarchical"});
  for (const auto& [flag, value] : given) {
    if (renamed.contains(flag)) result.insert(result.end(), {renamed.at(flag), value});
  }
  result.insert(result.end(), {"--", given["-train"]});
  return result;
}

}  // namespace sluice::word2vec
