#include "word2vec/use.h"

#include <ostream>

#include <absl/strings/escaping.h>

#include "sluice/file.h"
#include "word2vec/vectors/evaluate.h"
#include "word2vec/vectors/plot.h"
#include "word2vec/vectors/space.h"
#include "word2vec/vectors/spelling.h"

namespace word2vec {
namespace {

constexpr int64_t kNeighboursShown = 10;
constexpr int64_t kWordsPlotted = 500;

absl::StatusOr<std::vector<int32_t>> FindWords(const WordVectors& vectors, const Space& space,
                                               const UseOptions& options) {
  std::vector<int32_t> ids;
  for (const std::string& word : options.arguments) {
    SLUICE_ASSIGN_OR_RETURN(ids.emplace_back(), FindWord(vectors.words, word));
    if (!space.has_direction(ids.back()))
      return sluice::InvalidArgument("the vector of '%s' is zeros or is not finite", word);
  }
  return ids;
}

absl::Status Search(const UseOptions& options, const examples::Console& console, bool is_analogy) {
  SLUICE_ASSIGN_OR_RETURN(const WordVectors vectors,
                          ReadVectors(options.vectors, console.messages));
  SLUICE_ASSIGN_OR_RETURN(
      const Space space,
      Space::Of(vectors, options.among.value_or(vectors.size()), options.threads));
  SLUICE_ASSIGN_OR_RETURN(
      const std::vector<int32_t> ids,
      sluice::WithContext(options.vectors.string(), FindWords(vectors, space, options)));
  const auto show = [&](absl::Span<const int32_t> plus,
                        absl::Span<const int32_t> minus) -> absl::Status {
    SLUICE_ASSIGN_OR_RETURN(
        const Neighbours nearest,
        space.NearestOthers(plus, minus, options.count.value_or(kNeighboursShown)));
    for (const auto& [id, cosine] : nearest) {
      const std::string& word = vectors.words[id];
      const bool garbles = std::ranges::any_of(word, absl::ascii_iscntrl);
      console.results << absl::StrFormat("%7.4f  %s\n", cosine,
                                         garbles ? absl::Utf8SafeCHexEscape(word) : word);
    }
    return absl::OkStatus();
  };
  if (is_analogy) return show({ids[1], ids[2]}, {ids[0]});
  for (const int32_t id : ids) {
    console.results << "Nearest to " << vectors.words[id] << ":\n";
    SLUICE_RETURN_IF_ERROR(show({id}, {}));
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status NearestCommand(const UseOptions& options, const examples::Console& console) {
  return Search(options, console, /*is_analogy=*/false);
}

absl::Status AnalogyCommand(const UseOptions& options, const examples::Console& console) {
  return Search(options, console, /*is_analogy=*/true);
}

absl::Status EvalCommand(const UseOptions& options, const examples::Console& console) {
  SLUICE_ASSIGN_OR_RETURN(const WordVectors vectors,
                          ReadVectors(options.vectors, console.messages));
  for (const std::string& file : options.arguments) {
    SLUICE_ASSIGN_OR_RETURN(const Score score,
                            Evaluate(vectors, file, options.among, options.threads));
    console.results << absl::StrFormat(
        "%s: %s %.4f, on %d of %d lines (%.1f%%)\n", file, score.measure, score.value,
        score.answered, score.asked,
        100 * static_cast<double>(score.answered) / static_cast<double>(score.asked));
  }
  return absl::OkStatus();
}

absl::Status ConvertCommand(const UseOptions& options, const examples::Console& console) {
  SLUICE_ASSIGN_OR_RETURN(const WordVectors vectors,
                          ReadVectors(options.vectors, console.messages));
  const auto has_space = [](const std::string& word) {
    return word.find_first_of(" \t") != std::string::npos;
  };
  if (const auto spaced = std::ranges::find_if(vectors.words, has_space);
      spaced != vectors.words.end()) {
    console.messages
        << "warning: but for a graph, the formats have '_' for the spaces in a word such as '"
        << *spaced << "'\n";
  }
  return WriteVectors(options.output, vectors, options.format);
}

absl::Status PlotCommand(const UseOptions& options, const examples::Console& console) {
  SLUICE_ASSIGN_OR_RETURN(const WordVectors vectors,
                          ReadVectors(options.vectors, console.messages));
  SLUICE_ASSIGN_OR_RETURN(
      const std::string svg,
      sluice::WithContext(options.vectors.string(),
                          Plot(vectors, options.count.value_or(kWordsPlotted))));
  return sluice::WriteFile(options.output, svg);
}

}  // namespace word2vec
