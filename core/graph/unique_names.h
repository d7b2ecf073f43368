// Names that are not taken yet: "add", "add_1", "add_2".
#pragma once

#include <string>

#include <absl/container/flat_hash_map.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/string_view.h>

namespace sluice::internal {

class UniqueNames {
 public:
  void Reserve(absl::string_view name) { last_suffix_.try_emplace(name, 0); }
  // Of "a/b/c", "a" and "a/b".
  void ReserveScopesOf(absl::string_view name) {
    for (size_t end = name.find('/'); end != absl::string_view::npos;
         end = name.find('/', end + 1)) {
      Reserve(name.substr(0, end));
    }
  }
  bool IsTaken(absl::string_view name) const { return last_suffix_.contains(name); }

  // The name that Take would give now.
  std::string Next(const std::string& wanted) {
    const auto last = last_suffix_.find(wanted);
    if (last == last_suffix_.end()) return wanted;
    for (int& suffix = last->second;; ++suffix) {
      std::string name = absl::StrCat(wanted, "_", suffix + 1);
      if (!IsTaken(name)) return name;
    }
  }

  std::string Take(const std::string& wanted) {
    std::string name = Next(wanted);
    Reserve(name);
    return name;
  }

 private:
  absl::flat_hash_map<std::string, int> last_suffix_;
};

}  // namespace sluice::internal
