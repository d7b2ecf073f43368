// Keeps a table the same on all tasks of a cluster, each of which trains it on its own text.
#pragma once

#include "sluice/cluster.h"

namespace word2vec {

// `before` is what the reference variable `table` was on every task, before they changed it. The
// changed rows go to all tasks, and each makes the same table of them.
sluice::Operation ExchangeRows(const sluice::Cluster& cluster, const sluice::Output& table,
                               const sluice::Output& before);

}  // namespace word2vec
