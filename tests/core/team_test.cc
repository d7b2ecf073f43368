#include "core/threads/team.h"

#include <atomic>
#include <stdexcept>
#include <thread>

#include "core/threads/thread_pool.h"
#include "tests/test_kit.h"

namespace sluice::testing {
namespace {

using internal::Claims;
using internal::Division;
using internal::ThreadPool;

void ForEachItem(const ThreadPool& pool, const Division& division,
                 const std::function<void(int64_t)>& visit) {
  pool.team().Share(division, [&](Claims& claims) {
    while (const std::optional<Claims::Range> claim = claims.Next()) {
      for (int64_t i = claim->begin; i < claim->end; ++i) visit(i);
    }
  });
}

TEST(Team, GivesOutEachItemOnce) {
  const ThreadPool pool({.threads = 4});
  for (int64_t count = 0; count < 300; ++count) {
    std::vector<int> visits(count);
    ForEachItem(pool,
                {.count = count, .piece = 1 + (count % 7), .most_pieces_at_once = 1 + (count % 5)},
                [&](int64_t i) { ++visits[i]; });
    ASSERT_EQ(std::ranges::count(visits, 1), count);
  }
}

TEST(Team, SharesLoopsThatNestAndLoopsOfSeveralCallers) {
  const ThreadPool pool({.threads = 3});
  std::atomic<int> visits = 0;
  const std::function<void(int)> nest = [&](int depth) {
    ForEachItem(pool, {.count = 2}, [&](int64_t) { depth > 1 ? nest(depth - 1) : void(++visits); });
  };
  {
    const std::jthread other(nest, 11);  // Deeper than it has room to share.
    nest(11);
  }
  EXPECT_EQ(visits, 2 << 11);
}

TEST(Team, BringsHelpAndThrowsWhatAHelperThrew) {
  const ThreadPool pool({.threads = 2});
  const std::thread::id caller = std::this_thread::get_id();
  std::atomic<bool> has_help = false;
  const auto wait_for_help = [&](int64_t) {
    if (std::this_thread::get_id() != caller) {
      has_help = true;
      throw std::range_error("from the helper");
    }
    while (!has_help) std::this_thread::yield();
  };
  EXPECT_THROW(ForEachItem(pool, {.count = 2}, wait_for_help), std::range_error);
}

}  // namespace
}  // namespace sluice::testing
