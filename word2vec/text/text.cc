#include "word2vec/text/text.h"

#include <ostream>
#include <vector>

#include <absl/strings/str_cat.h>
#include <oneapi/tbb/parallel_for_each.h>
#include <oneapi/tbb/parallel_invoke.h>
#include <oneapi/tbb/task_arena.h>

#include "sluice/device.h"
#include "sluice/status.h"
#include "word2vec/text/plain_text.h"
#include "word2vec/text/stretches.h"
#include "word2vec/text/words.h"

namespace sluice::word2vec {

absl::Status Text::Pass(absl::FunctionRef<Conclusion(absl::string_view)> work) {
  const int cores = UsableCores();
  tbb::task_arena arena(options_.threads > 0 ? std::min(options_.threads, cores) : cores);
  struct Task {
    std::string stretch;
    Conclusion conclude = {};
  };
  std::vector<Task> batch;
  std::vector<Task> worked;
  size_t batch_size = 0;
  // One thread concludes a batch while the others work on the next.
  const auto finish_batch = [&]() -> absl::Status {
    absl::Status status;
    const auto conclude_last = [&] {
      for (size_t i = 0; status.ok() && i < worked.size(); ++i) status = worked[i].conclude();
    };
    const auto work_on_next = [&] {
      tbb::parallel_for_each(
          batch, [&](Task& task) { task.conclude = work(Cleaned(std::move(task.stretch))); });
    };
    arena.execute([&] { tbb::parallel_invoke(conclude_last, work_on_next); });
    batch_size = 0;
    worked = std::exchange(batch, {});
    return status;
  };
  const size_t full_batch_size = ((4 * arena.max_concurrency()) - 1) * kStretchSize / 2;
  const auto read_file = [&](const std::string& name, NextBytes next) {
    bool is_judged = options_.is_known_to_be_plain;
    return ForEachStretch(next, [&](std::string stretch) -> absl::Status {
      if (!std::exchange(is_judged, true)) SLUICE_RETURN_IF_ERROR(CheckIsPlainText(name, stretch));
      SLUICE_RETURN_IF_ERROR(CheckEncoding(name, stretch));
      batch_size += stretch.size() + sizeof(Task);
      batch.push_back({std::move(stretch)});
      return batch_size < full_batch_size ? absl::OkStatus() : finish_batch();
    });
  };
  SLUICE_RETURN_IF_ERROR(input_.ForEachFile(read_file));
  options_.is_known_to_be_plain = true;
  encoding_is_checked_for_ = reading_.normalization;
  SLUICE_RETURN_IF_ERROR(finish_batch());
  return finish_batch();
}

absl::Status Text::CheckEncoding(const std::string& file, absl::string_view stretch) {
  if (encoding_is_checked_for_ == reading_.normalization || IsUtf8(stretch))
    return absl::OkStatus();
  if (reading_.normalization == Normalization::kWords) {
    return InvalidArgument(
        "it is not UTF-8, so its capitals and punctuation cannot be normalized. Convert it, as in: "
        "iconv -f WINDOWS-1252 -t UTF-8 FILE; or drop stray bytes: iconv -c -f UTF-8 -t UTF-8 "
        "FILE");
  }
  if (!std::exchange(has_warned_, true))
    messages_ << "warning: " << file
              << " has bytes that are not UTF-8. They are kept as they are.\n";
  return absl::OkStatus();
}

std::string Text::Cleaned(std::string stretch) const {
  MakeSpacesAscii(stretch);
  if (reading_.normalization != Normalization::kNone)
    stretch = Normalized(stretch, reading_.normalization);
  if (reading_.phrases.empty()) return stretch;
  std::string joined;
  absl::string_view previous;  // Unless it has been joined already.
  Tokenize(
      stretch,
      [&](absl::string_view word) {
        const bool joins =
            !previous.empty() && reading_.phrases.contains(absl::StrCat(previous, " ", word));
        absl::StrAppend(&joined, joins ? "_" : " ", word);
        previous = joins ? "" : word;
      },
      [&] {
        joined += '\n';
        previous = "";
      });
  return joined;
}

}  // namespace sluice::word2vec
