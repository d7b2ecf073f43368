#include "word2vec/vectors/tsne.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

namespace sluice::word2vec {
namespace {

using Matrix = std::vector<std::vector<double>>;

constexpr double kPerplexity = 20;
constexpr int kSteps = 1000;
// At first neighbours attract more strongly, so that clusters can pass through each other.
constexpr int kEarlySteps = 250;
constexpr double kEarlyAttraction = 12;

// The chance of each point to be picked as the neighbour of `own`, under a Gaussian that is as wide
// as it takes to reach `perplexity`.
std::vector<double> NeighbourChances(std::vector<double> squares, size_t own, double perplexity) {
  squares[own] = std::ranges::max(squares);
  const double nearest = std::ranges::min(squares);
  std::vector<double> chances(squares.size());
  double low = -30;
  double high = 30;
  for (int halving = 0; halving < 40; ++halving) {
    const double log_precision = (low + high) / 2;
    const double precision = std::exp(log_precision);
    std::ranges::transform(squares, chances.begin(),
                           [&](double x) { return std::exp(-precision * (x - nearest)); });
    chances[own] = 0;
    const double total = std::reduce(chances.begin(), chances.end());
    double entropy = 0;
    for (double& chance : chances) {
      chance /= total;
      entropy -= chance > 0 ? chance * std::log(chance) : 0;
    }
    (entropy > std::log(perplexity) ? low : high) = log_precision;
  }
  return chances;
}

Matrix Affinities(absl::Span<const std::vector<float>> vectors) {
  const auto count = static_cast<double>(vectors.size());
  Matrix joint(vectors.size(), std::vector<double>(vectors.size()));
  for (size_t i = 0; i < vectors.size(); ++i) {
    std::vector<double> squares;
    for (const std::vector<float>& other : vectors) {
      squares.push_back(
          std::transform_reduce(other.begin(), other.end(), vectors[i].begin(), 0.0, std::plus(),
                                [](double a, double b) { return (a - b) * (a - b); }));
    }
    const std::vector<double> chances =
        NeighbourChances(squares, i, std::min(kPerplexity, count / 3));
    for (size_t j = 0; j < vectors.size(); ++j) {
      joint[i][j] += chances[j] / (2 * count);
      joint[j][i] += chances[j] / (2 * count);
    }
  }
  return joint;
}

// Against the gradient of the divergence between the affinities and those of `points`.
std::vector<Point> Forces(const Matrix& affinities, double attraction,
                          absl::Span<const Point> points) {
  std::vector<Point> pulls(points.size());
  std::vector<Point> pushes(points.size());
  double total = 0;
  for (size_t i = 0; i < points.size(); ++i) {
    for (size_t j = 0; j < i; ++j) {
      const Point apart = points[i] - points[j];
      const double closeness =
          1 / (1 + (apart.real() * apart.real()) + (apart.imag() * apart.imag()));
      const Point pull = attraction * affinities[i][j] * closeness * apart;
      const Point push = closeness * closeness * apart;
      pulls[i] -= pull;
      pulls[j] += pull;
      pushes[i] += push;
      pushes[j] -= push;
      total += 2 * closeness;
    }
  }
  for (size_t i = 0; i < points.size(); ++i) pulls[i] += pushes[i] / total;
  return pulls;
}

}  // namespace

std::vector<Point> Tsne(absl::Span<const std::vector<float>> vectors) {
  std::vector<Point> points(vectors.size());
  if (points.size() < 2) return points;
  const Matrix affinities = Affinities(vectors);
  std::minstd_rand random;  // A picture should repeat.
  for (Point& point : points) point = std::polar(1e-4, static_cast<double>(random()));
  std::vector<Point> velocities(points.size());
  for (int step = 0; step < kSteps; ++step) {
    const bool is_early = step < kEarlySteps;
    const double attraction = is_early ? kEarlyAttraction : 1;
    const std::vector<Point> forces = Forces(affinities, attraction, points);
    for (size_t i = 0; i < points.size(); ++i) {
      velocities[i] = ((is_early ? 0.5 : 0.8) * velocities[i]) +
                      (static_cast<double>(points.size()) / attraction * forces[i]);
      points[i] += velocities[i];
    }
  }
  return points;
}

}  // namespace sluice::word2vec
