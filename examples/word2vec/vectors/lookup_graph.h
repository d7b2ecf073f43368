// Vectors as a frozen graph, which needs no initialiser.
#pragma once

#include "sluice/graph.h"
#include "word2vec/vectors/vectors.h"

namespace word2vec {

// It takes the strings "words", of any shape, and gives their "ids" and "vectors". An unknown word
// gets -1 and zeros.
absl::StatusOr<sluice::Graph> LookupGraph(const WordVectors& vectors);

}  // namespace word2vec
