// How a text is turned into words. Whatever is made of those words remembers it.
#pragma once

#include <string>

#include <absl/container/flat_hash_set.h>

#include "word2vec/text/words.h"

namespace sluice::word2vec {

// Pairs of words, such as "new york", that are read as one: "new_york".
using Phrases = absl::flat_hash_set<std::string>;

struct Reading {
  Normalization normalization = Normalization::kNone;
  Phrases phrases = {};
};

}  // namespace sluice::word2vec
