// The checkpoints that a graph's own saver may read and write. A client of TensorFlow's C API saves
// by running that saver, and feeds it the path. A model comes from elsewhere, so a path that it has
// made up itself is refused.
#pragma once

#include <algorithm>
#include <list>
#include <memory>
#include <mutex>
#include <string>

#include <absl/functional/function_ref.h>
#include <absl/types/span.h>

#include "core/state/variable_store.h"
#include "sluice/tensor.h"

namespace sluice::internal {

// A session has one. Safe to use from many threads.
class FedPaths final : public Resource {
 public:
  // While it lives, each string among `feeds` counts as a path that the caller has named.
  class Grant {
   public:
    Grant(FedPaths& paths, absl::Span<const Tensor> feeds) : paths_(paths) {
      const std::scoped_lock lock(paths_.mutex_);
      entry_ = paths_.feeds_.insert(paths_.feeds_.end(), feeds);
    }
    Grant(const Grant&) = delete;
    Grant& operator=(const Grant&) = delete;
    ~Grant() {
      const std::scoped_lock lock(paths_.mutex_);
      paths_.feeds_.erase(entry_);
    }

   private:
    FedPaths& paths_;
    std::list<absl::Span<const Tensor>>::iterator entry_;
  };

  static std::shared_ptr<FedPaths> Of(VariableStore& session) {
    return session.FindOrCreate<FedPaths>("", {});
  }

  bool Has(absl::FunctionRef<bool(const std::string&)> is_wanted) const {
    const std::scoped_lock lock(mutex_);
    return std::ranges::any_of(feeds_, [&](absl::Span<const Tensor> feeds) {
      return std::ranges::any_of(feeds, [&](const Tensor& feed) {
        return std::ranges::any_of(feed.values<std::string>(), is_wanted);
      });
    });
  }

 private:
  mutable std::mutex mutex_;
  std::list<absl::Span<const Tensor>> feeds_;  // Of the runs that are under way.
};

}  // namespace sluice::internal
