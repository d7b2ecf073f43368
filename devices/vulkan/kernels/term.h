// Arithmetic on the elements of tensors, written down for a shader to do.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <utility>

namespace sluice::internal::vulkan {

// In the order of formula.glsl.
enum class Primitive : uint8_t {
  kLoad,
  kStore,
  kLiteral,
  kAdd,
  kSubtract,
  kMultiply,
  kDivide,
  kLarger,
  kSmaller,
  kLess,
  kEqual,
  kSelect,
  kMagnitude,
  kFloor,
  kRound,
  kSquareRoot,
  kExp,
  kExpm1,
  kLog,
  kLog1p,
  kPow,
  kSin,
  kCos,
  kErfc,
};

// A float. A bool is 0 or 1. Copies stand for the same value, which is computed once.
class Term {
 public:
  struct Node {
    Primitive primitive;
    std::array<std::shared_ptr<const Node>, 3> operands = {};
    float literal = 0;
    int input = 0;
  };

  // NOLINTNEXTLINE(*-explicit-constructor): numbers are terms.
  Term(double literal = 0) : Term(Node{Primitive::kLiteral, {}, static_cast<float>(literal)}) {}

  static Term Input(int index) { return Term(Node{Primitive::kLoad, {}, 0, index}); }
  template <typename... Terms>
  static Term Of(Primitive primitive, const Terms&... operands) {
    return Term(Node{primitive, {Term(operands).node_...}});
  }

  const Node& node() const { return *node_; }

  friend Term operator+(const Term& x, const Term& y) { return Of(Primitive::kAdd, x, y); }
  friend Term operator-(const Term& x, const Term& y) { return Of(Primitive::kSubtract, x, y); }
  friend Term operator*(const Term& x, const Term& y) { return Of(Primitive::kMultiply, x, y); }
  friend Term operator/(const Term& x, const Term& y) { return Of(Primitive::kDivide, x, y); }
  friend Term operator<(const Term& x, const Term& y) { return Of(Primitive::kLess, x, y); }
  friend Term operator>(const Term& x, const Term& y) { return y < x; }
  Term operator-() const { return *this * -1; }
  Term& operator+=(const Term& y) { return *this = *this + y; }
  Term& operator-=(const Term& y) { return *this = *this - y; }

 private:
  explicit Term(Node node) : node_(std::make_shared<const Node>(std::move(node))) {}

  std::shared_ptr<const Node> node_;
};

// Inputs 0 to N - 1: `const auto [x, y] = Inputs<2>();`
template <int N>
std::array<Term, N> Inputs(int first = 0) {
  std::array<Term, N> inputs;
  for (Term& input : inputs) input = Term::Input(first++);
  return inputs;
}

// Of these two, NaN wins.
inline Term Larger(const Term& x, const Term& y) { return Term::Of(Primitive::kLarger, x, y); }
inline Term Smaller(const Term& x, const Term& y) { return Term::Of(Primitive::kSmaller, x, y); }
inline Term Equal(const Term& x, const Term& y) { return Term::Of(Primitive::kEqual, x, y); }
inline Term Select(const Term& condition, const Term& yes, const Term& no) {
  return Term::Of(Primitive::kSelect, condition, yes, no);
}
inline Term Magnitude(const Term& x) { return Term::Of(Primitive::kMagnitude, x); }
inline Term SquareRoot(const Term& x) { return Term::Of(Primitive::kSquareRoot, x); }
inline Term Exp(const Term& x) { return Term::Of(Primitive::kExp, x); }
inline Term Log(const Term& x) { return Term::Of(Primitive::kLog, x); }
inline Term Square(const Term& x) { return x * x; }

}  // namespace sluice::internal::vulkan
