#include "word2vec/text/text.h"

#include <ostream>
#include <utility>
#include <vector>

#include <oneapi/tbb/parallel_for_each.h>
#include <oneapi/tbb/parallel_invoke.h>
#include <oneapi/tbb/task_arena.h>

#include "sluice/status.h"
#include "sluice/text.h"
#include "word2vec/text/file_kind.h"
#include "word2vec/text/stretches.h"
#include "word2vec/threads.h"

namespace sluice::word2vec {
namespace {

struct Stretch {
  std::string text;
  std::string file;
  int64_t first_line;
  Text::Conclusion conclude = {};
};

// Works on stretches in batches. One thread concludes a batch while the others work on the next.
class Batches {
 public:
  Batches(int threads, absl::FunctionRef<Text::Conclusion(Stretch&)> work)
      : arena_(threads), work_(work), full_size_(((4 * threads) - 1) * kStretchSize / 2) {}

  // The first error of a conclusion. It may be of an earlier file than the one being read.
  const absl::Status& status() const { return status_; }

  void Add(Stretch stretch) {
    size_ += stretch.text.size() + sizeof(Stretch);
    waiting_.push_back(std::move(stretch));
    if (size_ >= full_size_) Advance();
  }

  absl::Status Finish() {
    Advance();
    Advance();
    return status_;
  }

 private:
  void Advance() {
    const auto conclude_last = [&] {
      for (size_t i = 0; status_.ok() && i < worked_.size(); ++i) status_ = worked_[i].conclude();
    };
    const auto work_on_next = [&] {
      tbb::parallel_for_each(waiting_,
                             [&](Stretch& stretch) { stretch.conclude = work_(stretch); });
    };
    arena_.execute([&] { tbb::parallel_invoke(conclude_last, work_on_next); });
    size_ = 0;
    worked_ = std::exchange(waiting_, {});
  }

  tbb::task_arena arena_;
  absl::FunctionRef<Text::Conclusion(Stretch&)> work_;
  size_t full_size_;
  size_t size_ = 0;
  std::vector<Stretch> waiting_;
  std::vector<Stretch> worked_;
  absl::Status status_;
};

}  // namespace

absl::Status Text::Pass(absl::FunctionRef<Conclusion(absl::string_view)> work) {
  const auto extract_and_work = [&](Stretch& stretch) -> Conclusion {
    const absl::StatusOr<std::string> words =
        ExtractWords(std::move(stretch.text), stretch.first_line, layout(), reading_);
    if (words.ok()) return work(*words);
    return [status = WithContext(stretch.file, words.status())] { return status; };
  };
  Batches batches(UsableThreads(options_.threads), extract_and_work);
  OtherFiles others;
  const absl::Status read = input_.ForEachFile([&](const InputFile& file) {
    bool is_taken = false;
    size_t size = 0;
    int64_t line = 1;
    const absl::Status status =
        ForEachStretch(file.next, layout(), [&](std::string text) -> absl::Status {
          size = text.size();
          if (!is_taken && !reading_.is_as_is)
            SLUICE_RETURN_IF_ERROR(CheckKind(file, text, layout()));
          is_taken = true;
          SLUICE_RETURN_IF_ERROR(CheckEncoding(file.name, text));
          others.NoteRead(size);
          const int64_t num_lines = layout().has_records() ? std::ssize(SplitLines(text)) : 0;
          batches.Add({std::move(text), file.name, std::exchange(line, line + num_lines)});
          return batches.status();
        });
    return is_taken ? status : others.PassOver(file, status, size);
  });
  SLUICE_RETURN_IF_ERROR(batches.status());
  SLUICE_RETURN_IF_ERROR(read);
  SLUICE_RETURN_IF_ERROR(others.Conclude(layout()));
  if (!std::exchange(encoding_is_checked_for_, reading_.normalization)) others.Warn(messages_);
  return batches.Finish();
}

absl::Status Text::CheckEncoding(const std::string& file, absl::string_view stretch) {
  if (encoding_is_checked_for_ == reading_.normalization || IsUtf8(stretch))
    return absl::OkStatus();
  if (reading_.normalization == Normalization::kWords || !layout().field.empty()) {
    return InvalidArgument(
        "it is not UTF-8. Name its encoding, as in --encoding WINDOWS-1252; or drop stray bytes: "
        "iconv -c -f UTF-8 -t UTF-8 FILE");
  }
  if (!std::exchange(has_warned_, true)) {
    messages_ << "warning: " << file
              << " has bytes that are not UTF-8. They are kept, unless --encoding names theirs.\n";
  }
  return absl::OkStatus();
}

}  // namespace sluice::word2vec
