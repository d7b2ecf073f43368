// Small changes to an input that keep its structure, which changes to its bytes seldom do.
#pragma once

#include <cstdint>
#include <functional>
#include <random>
#include <string>
#include <utility>

#include <google/protobuf/message.h>

namespace sluice::testing {

class Mutator {
 public:
  using ByteMutation = std::function<void(std::string&)>;

  Mutator(uint32_t seed, ByteMutation mutate_bytes)
      : random_(seed), mutate_bytes_(std::move(mutate_bytes)) {}

  int Below(size_t limit) { return static_cast<int>(random_() % limit); }
  bool OneIn(int chances) { return Below(chances) == 0; }
  // Near `old`, small, or at an edge of some integer type.
  int64_t Integer(int64_t old);

  void Bytes(std::string& bytes) const { mutate_bytes_(bytes); }
  // Changes a number, or drops or repeats a line.
  void Text(std::string& text);
  // Changes, drops or repeats one value, however deep.
  void Field(google::protobuf::Message& message);

 private:
  double Real();

  std::minstd_rand random_;
  ByteMutation mutate_bytes_;
};

}  // namespace sluice::testing
