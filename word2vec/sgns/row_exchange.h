// Keeps a table the same on all tasks of a cluster, each of which trains it on its own text.
#pragma once

#include <cstdint>

#include "sluice/cluster.h"

namespace sluice::word2vec {

struct RowExchange {
  Operation start;   // Notes what the table is, which must be the same on all tasks.
  Operation merge;   // Makes the chosen rows the same again. Only changed ones travel.
  Operation finish;  // Drops that note, so that no checkpoint holds it.
};

// `table` is a reference variable, and `rows` (int32) are those to merge.
RowExchange AddRowExchange(const Cluster& cluster, const Output& table, const Output& rows);

// How many of the most used rows to merge after a round of training, counted from 1. A row that is
// used half as much waits twice as long.
int32_t RowsDueAfter(int64_t round);

}  // namespace sluice::word2vec
