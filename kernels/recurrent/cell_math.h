// The arithmetic that recurrent cells are made of, on row-major matrices.
#pragma once

#include "kernels/kernel_kit.h"
#include "kernels/loops/loops.h"
#include "kernels/product/multiplier.h"

namespace sluice::internal {

// It does not own its elements.
template <typename T>
struct Rows {
  Rows() = default;
  Rows(T* first, int64_t rows, int64_t columns) : data(first), count(rows), width(columns) {}
  // NOLINTNEXTLINE(*-explicit-constructor): as a pointer becomes one to const.
  operator Rows<const T>() const { return {data, count, width}; }

  T* operator[](int64_t row) const { return data + (row * width); }
  Rows Slice(int64_t first, int64_t rows) const { return {(*this)[first], rows, width}; }
  int64_t size() const { return count * width; }

  T* data = nullptr;
  int64_t count = 0;
  int64_t width = 0;
};

// The last axis of a tensor makes the columns.
template <typename T>
Rows<const T> RowsOf(const Tensor& x) {
  return {Elements<T>(x), x.shape().num_elements(0, x.rank() - 1), x.dim(-1)};
}

// Working space and outputs for one call of a kernel, and the products among them.
template <typename T>
class CellMath {
 public:
  explicit CellMath(KernelContext& c)
      : c_(c),
        multiplier_(kDTypeOf<T>),
        sigmoid_(FindLoop<UnaryLoop>("Sigmoid", kDTypeOf<T>)),
        tanh_(FindLoop<UnaryLoop>("Tanh", kDTypeOf<T>)) {}

  // Sets all outputs to zeros, and returns them.
  absl::StatusOr<std::vector<Rows<T>>> ZeroOutputs() const {
    std::vector<Rows<T>> outputs;
    for (int i = 0; i < c_.num_outputs(); ++i) {
      SLUICE_ASSIGN_OR_RETURN(Tensor* const output, c_.AllocateOutput(i));
      ZeroElements(output->dtype(), output->mutable_data(), output->size());
      const int64_t width = output->rank() > 0 ? output->dim(-1) : 1;
      outputs.emplace_back(MutableElements<T>(*output),
                           output->size() / std::max<int64_t>(width, 1), width);
    }
    return outputs;
  }

  // They last for as long as this does.
  absl::StatusOr<Rows<T>> Zeros(int64_t rows, int64_t columns) {
    SLUICE_ASSIGN_OR_RETURN(space_.emplace_back(), Tensor::Zeros(kDTypeOf<T>, {rows, columns}));
    return Rows<T>(MutableElements<T>(space_.back()), rows, columns);
  }

  enum class Transposing : uint8_t { kNeither, kFirst, kSecond };

  // sum += a * b, with one of them perhaps transposed.
  void AddProduct(Rows<const T> a, Rows<const T> b, Rows<T> sum,
                  Transposing transposing = Transposing::kNeither) const {
    if (a.size() == 0 || b.size() == 0) return;
    const bool turns_first = transposing == Transposing::kFirst;
    multiplier_.Multiply(c_,
                         MatrixProduct{.rows = sum.count,
                                       .columns = sum.width,
                                       .depth = turns_first ? a.count : a.width,
                                       .a = {a.data, a.width, turns_first},
                                       .b = {b.data, b.width, transposing == Transposing::kSecond},
                                       .product = sum.data},
                         {.addend = sum.data});
  }

  static void SetEachRow(const T* row, Rows<T> rows) {
    for (int64_t i = 0; i < rows.count; ++i) std::copy_n(row, rows.width, rows[i]);
  }
  static void Add(const T* x, int64_t count, T* sum) {
    for (int64_t i = 0; i < count; ++i) sum[i] += x[i];
  }
  static void AddEachRow(Rows<const T> rows, T* sum) {
    for (int64_t i = 0; i < rows.count; ++i) Add(rows[i], rows.width, sum);
  }

  void Sigmoid(const T* x, int64_t count, T* y) const { sigmoid_.run(x, y, count); }
  void Tanh(const T* x, int64_t count, T* y) const { tanh_.run(x, y, count); }

 private:
  KernelContext& c_;
  Multiplier multiplier_;
  UnaryLoop sigmoid_;
  UnaryLoop tanh_;
  std::vector<Tensor> space_;
};

}  // namespace sluice::internal
