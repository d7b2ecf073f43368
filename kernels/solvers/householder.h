// Reducing a matrix by Householder's reflections, with the signs that Eigen and LAPACK choose.
// Eigen's own classes for this take some ten seconds each to compile, so only the iterations that
// follow a reduction are left to it.
#pragma once

#include <limits>
#include <numeric>

#include "core/threads/run_limits.h"
#include "kernels/solvers/dense.h"

namespace sluice::internal {

// H = I - weight * v * adjoint(v), where v is 0 before some row and 1 in it.
template <typename T>
class Reflection {
 public:
  // The one that clears a column below row `first`, and leaves a real number there.
  Reflection(const DenseMatrix<T>& a, int64_t first, int64_t column)
      : first_(first), v_(&a(first, column), &a(first, column) + (a.rows() - first)) {
    const T head = std::exchange(v_[0], 0);
    double rest = 0;
    for (const T& x : v_) rest += std::norm(x);
    if (rest + std::norm(std::imag(head)) <= std::numeric_limits<double>::min()) return;
    const double length = std::sqrt(std::norm(head) + rest);
    const double image = std::real(head) >= 0 ? -length : length;
    for (T& x : v_) x /= head - image;
    v_[0] = 1;
    weight_ = Eigen::numext::conj((image - head) / image);
  }

  // a = H * a, or adjoint(H) * a, in the columns from `first_column` on.
  void ApplyOnLeft(DenseMatrix<T>& a, int64_t first_column, bool is_adjoint = false) const {
    RunLimits::ThrowIfStopped();
    const T weight = is_adjoint ? Eigen::numext::conj(weight_) : weight_;
    for (int64_t j = first_column; j < a.cols(); ++j) {
      T* const column = &a(first_, j);
      T along = 0;
      for (size_t i = 0; i < v_.size(); ++i) along += Eigen::numext::conj(v_[i]) * column[i];
      AddMultiple(v_.data(), -weight * along, std::ssize(v_), column);
    }
  }

  // a = a * adjoint(H).
  void ApplyOnRight(DenseMatrix<T>& a) const {
    std::vector<T> along(a.rows());
    for (int64_t j = 0; j < std::ssize(v_); ++j) {
      AddMultiple(&a(0, first_ + j), v_[j], a.rows(), along.data());
    }
    for (int64_t j = 0; j < std::ssize(v_); ++j) {
      AddMultiple(along.data(), -Eigen::numext::conj(weight_ * v_[j]), a.rows(), &a(0, first_ + j));
    }
  }

 private:
  int64_t first_;
  std::vector<T> v_;
  T weight_ = 0;
};

// Turns a matrix into a simpler one in place, and stands for the unitary Q that takes that back.
template <typename T>
class Reduction {
 public:
  // To the R of a = Q * R. With `order`, the longest column is moved to the front at each step, and
  // it is told where each column came from.
  static Reduction ToTriangle(DenseMatrix<T>& a, std::vector<int64_t>* order = nullptr) {
    Reduction q;
    if (order != nullptr) {
      order->resize(a.cols());
      std::iota(order->begin(), order->end(), 0);
    }
    for (int64_t k = 0; k < std::min(a.rows(), a.cols()); ++k) {
      if (order != nullptr) {
        const int64_t longest = LongestColumn(a, k);
        if (longest != k) std::swap_ranges(&a(0, k), &a(0, k) + a.rows(), &a(0, longest));
        std::swap((*order)[k], (*order)[longest]);
      }
      q.Clear(a, k, k);
    }
    return q;
  }

  // To the H of a = Q * H * adjoint(Q), which has zeros below its first subdiagonal.
  static Reduction ToHessenberg(DenseMatrix<T>& a) {
    Reduction q;
    for (int64_t k = 0; k + 1 < a.rows(); ++k) q.Clear(a, k + 1, k).ApplyOnRight(a);
    return q;
  }

  // Q * x.
  DenseMatrix<T> Times(DenseMatrix<T> x) const {
    for (size_t k = steps_.size(); k-- > 0;) steps_[k].ApplyOnLeft(x, 0, /*is_adjoint=*/true);
    return x;
  }

 private:
  // Among the rows and the columns from `first` on.
  static int64_t LongestColumn(const DenseMatrix<T>& a, int64_t first) {
    std::pair<double, int64_t> longest = {0, first};
    for (int64_t j = first; j < a.cols(); ++j) {
      double square = 0;
      for (int64_t i = first; i < a.rows(); ++i) square += std::norm(a(i, j));
      if (square > longest.first) longest = {square, j};
    }
    return longest.second;
  }

  const Reflection<T>& Clear(DenseMatrix<T>& a, int64_t row, int64_t column) {
    steps_.emplace_back(a, row, column).ApplyOnLeft(a, column);
    T* const top = &a(row, column);
    *top = std::real(*top);
    std::fill(top + 1, top + (a.rows() - row), T{0});
    return steps_.back();
  }

  std::vector<Reflection<T>> steps_;
};

// Scales `a` so that squares of its elements neither overflow nor vanish. Returns what takes it
// back, which is not finite if an element is not.
template <typename T>
double ScaleNearOne(DenseMatrix<T>& a) {
  const double scale = GreatestMagnitude(a);
  if (scale == 0) return 1;
  for (int64_t i = 0; i < a.size(); ++i) a(i) /= scale;
  return scale;
}

}  // namespace sluice::internal
