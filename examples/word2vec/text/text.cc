#include "word2vec/text/text.h"

#include <ostream>
#include <vector>

#include <absl/strings/str_cat.h>
#include <oneapi/tbb/parallel_for_each.h>
#include <oneapi/tbb/task_arena.h>

#include "sluice/status.h"
#include "word2vec/text/stretches.h"
#include "word2vec/text/words.h"

namespace word2vec {

absl::Status Text::Pass(absl::FunctionRef<Conclusion(absl::string_view)> work) {
  struct Task {
    std::string file;
    std::string stretch;
    bool is_utf8 = true;
    Conclusion conclude = {};
  };
  const int cores = tbb::info::default_concurrency();
  tbb::task_arena arena(options_.threads > 0 ? std::min(options_.threads, cores) : cores);
  std::vector<Task> batch;
  size_t batch_size = 0;
  const auto finish_batch = [&]() -> absl::Status {
    arena.execute([&] {
      tbb::parallel_for_each(batch, [&](Task& task) {
        task.is_utf8 = has_warned_ || IsUtf8(task.stretch);
        task.conclude = work(Cleaned(std::move(task.stretch)));
      });
    });
    batch_size = 0;
    for (const Task& task : std::exchange(batch, {})) {
      if (!task.is_utf8 && !std::exchange(has_warned_, true)) {
        messages_ << "warning: " << task.file
                  << " has bytes that are not UTF-8. They are kept as they are.\n";
      }
      SLUICE_RETURN_IF_ERROR(task.conclude());
    }
    return absl::OkStatus();
  };
  SLUICE_RETURN_IF_ERROR(input_.ForEachFile([&](const std::string& name, NextBytes next) {
    return ForEachStretch(next, [&](std::string stretch) {
      batch_size += stretch.size() + sizeof(Task);
      batch.push_back({name, std::move(stretch)});
      return batch_size < ((4 * arena.max_concurrency()) - 1) * kStretchSize / 2 ? absl::OkStatus()
                                                                                 : finish_batch();
    });
  }));
  return finish_batch();
}

std::string Text::Cleaned(std::string stretch) const {
  MakeSpacesAscii(stretch);
  if (options_.normalize) stretch = Normalized(stretch);
  if (phrases_.empty()) return stretch;
  std::string joined;
  absl::string_view previous;  // Unless it has been joined already.
  Tokenize(
      stretch,
      [&](absl::string_view word) {
        const bool joins =
            !previous.empty() && phrases_.contains(absl::StrCat(previous, " ", word));
        absl::StrAppend(&joined, joins ? "_" : " ", word);
        previous = joins ? "" : word;
      },
      [&] {
        joined += '\n';
        previous = "";
      });
  return joined;
}

}  // namespace word2vec
