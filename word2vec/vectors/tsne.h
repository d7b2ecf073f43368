// t-SNE (van der Maaten and Hinton, 2008), in its exact form, which suits some hundreds of points.
#pragma once

#include <complex>
#include <vector>

#include <absl/types/span.h>

namespace sluice::word2vec {

using Point = std::complex<double>;

// Places on a plane that keep the neighbours of each vector near it. They are the same each time.
std::vector<Point> Tsne(absl::Span<const std::vector<float>> vectors);

}  // namespace sluice::word2vec
