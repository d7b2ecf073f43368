#include "word2vec/threads.h"

#include <algorithm>

#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>

#include "sluice/device.h"

namespace sluice::word2vec {

int UsableThreads(int threads) {
  static const int cores = UsableCores();
  return threads > 0 ? std::min(threads, cores) : cores;
}

void ForEachRange(int64_t size, int64_t step, int threads,
                  absl::FunctionRef<void(int64_t, int64_t)> work) {
  if (size <= step) {
    work(0, size);
    return;
  }
  tbb::task_arena(UsableThreads(threads)).execute([&] {
    tbb::parallel_for(int64_t{0}, size, step,
                      [&](int64_t begin) { work(begin, std::min(begin + step, size)); });
  });
}

}  // namespace sluice::word2vec
