#include "word2vec/cli/use.h"

#include <ostream>

#include "word2vec/text/output_file.h"
#include "word2vec/text/words.h"
#include "word2vec/vectors/evaluate.h"
#include "word2vec/vectors/plot.h"
#include "word2vec/vectors/spelling.h"
#include "word2vec/vectors/vector_file.h"

namespace sluice::word2vec {
namespace {

constexpr int64_t kNeighboursShown = 10;
constexpr int64_t kWordsPlotted = 500;

// A query for each word, or for an analogy one for all three.
struct Queries {
  std::vector<int32_t> ids;
  std::vector<float> directions;
};

absl::StatusOr<Queries> MakeQueries(const VectorFile& file, const UseOptions& options,
                                    bool is_analogy) {
  Queries queries;
  std::vector<float>& all = queries.directions;
  for (const std::string& word : options.arguments) {
    SLUICE_ASSIGN_OR_RETURN(queries.ids.emplace_back(), FindWord(file.words(), word));
    SLUICE_ASSIGN_OR_RETURN(const std::vector<float> direction, file.Direction(queries.ids.back()));
    all.insert(all.end(), direction.begin(), direction.end());
  }
  if (is_analogy) {
    const size_t width = all.size() / 3;
    for (size_t i = 0; i < width; ++i) all[i] = all[width + i] + all[(2 * width) + i] - all[i];
    all.resize(width);
  }
  return queries;
}

absl::Status Search(const UseOptions& options, const Console& console, bool is_analogy) {
  SLUICE_ASSIGN_OR_RETURN(const VectorFile file,
                          VectorFile::Open(options.vectors, console.messages));
  SLUICE_ASSIGN_OR_RETURN(
      const Queries queries,
      WithContext(options.vectors.string(), MakeQueries(file, options, is_analogy)));
  const size_t count = options.count.value_or(kNeighboursShown);
  const size_t num_given = is_analogy ? 3 : 1;
  SLUICE_ASSIGN_OR_RETURN(std::vector<Neighbours> all,
                          file.Nearest(queries.directions, count + num_given,
                                       options.among.value_or(INT64_MAX), options.threads));
  for (size_t i = 0; i < all.size(); ++i) {
    const auto given = absl::MakeSpan(queries.ids).subspan(i, num_given);
    if (!is_analogy)
      console.results << "Nearest to " << Printable(file.words()[given.front()]) << ":\n";
    std::erase_if(all[i],
                  [&](const Neighbour& found) { return std::ranges::count(given, found.id) > 0; });
    for (const auto& [id, cosine] : absl::MakeSpan(all[i]).subspan(0, count)) {
      console.results << absl::StrFormat("%7.4f  %s\n", cosine, Printable(file.words()[id]));
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status NearestCommand(const UseOptions& options, const Console& console) {
  return Search(options, console, /*is_analogy=*/false);
}

absl::Status AnalogyCommand(const UseOptions& options, const Console& console) {
  return Search(options, console, /*is_analogy=*/true);
}

absl::Status EvalCommand(const UseOptions& options, const Console& console) {
  SLUICE_ASSIGN_OR_RETURN(const VectorTable vectors,
                          ReadVectors(options.vectors, console.messages));
  for (const std::string& file : options.arguments) {
    SLUICE_ASSIGN_OR_RETURN(const Score score,
                            Evaluate(vectors, file, options.among, options.threads));
    console.results << absl::StrFormat(
        "%s: %s %.3f, on %d of %d lines (%.1f%%)\n", file, score.measure, score.value,
        score.answered, score.asked,
        100 * static_cast<double>(score.answered) / static_cast<double>(score.asked));
  }
  return absl::OkStatus();
}

absl::Status ConvertCommand(const UseOptions& options, const Console& console) {
  SLUICE_RETURN_IF_ERROR(CheckVectorsName(options.output, options.format));
  SLUICE_ASSIGN_OR_RETURN(const VectorTable vectors,
                          ReadVectors(options.vectors, console.messages));
  SLUICE_RETURN_IF_ERROR(WriteVectors(options.output, vectors, options.format, options.quantize));
  const Format format = FormatFor(options.output, options.format);
  const auto respelled = std::ranges::find_if(
      vectors.words, [&](const std::string& word) { return SpellingIn(format, word) != word; });
  if (respelled != vectors.words.end()) {
    console.messages << absl::StrFormat(
        "note: in this format, a word such as '%s' is spelled '%s'. No two are spelled alike.\n",
        Printable(*respelled), Printable(SpellingIn(format, *respelled)));
  }
  return absl::OkStatus();
}

absl::Status PlotCommand(const UseOptions& options, const Console& console) {
  SLUICE_RETURN_IF_ERROR(CheckName(options.output, ".svg"));
  if (std::error_code absent; equivalent(options.output, options.vectors, absent)) {
    return InvalidArgument("%s: it would replace the vectors. Give it another name.",
                           options.output.string());
  }
  SLUICE_ASSIGN_OR_RETURN(const VectorTable vectors,
                          ReadVectors(options.vectors, console.messages));
  SLUICE_ASSIGN_OR_RETURN(
      const std::string svg,
      WithContext(options.vectors.string(), Plot(vectors, options.count.value_or(kWordsPlotted))));
  return WriteOutputFile(options.output, svg);
}

}  // namespace sluice::word2vec
