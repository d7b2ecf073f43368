// Threads for the work that is not a graph's.
#pragma once

#include <cstdint>

#include <absl/functional/function_ref.h>

namespace sluice::word2vec {

// How many threads a request for `threads` gets. 0 asks for one for each core.
int UsableThreads(int threads);

// Calls `work(begin, end)`, on several threads, for each run of `step` numbers below `size`.
void ForEachRange(int64_t size, int64_t step, int threads,
                  absl::FunctionRef<void(int64_t, int64_t)> work);

}  // namespace sluice::word2vec
