// A session's variables and tables. Nodes with the same container and shared name get the same one.
#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <tuple>
#include <typeindex>
#include <utility>

#include <absl/container/flat_hash_map.h>
#include <absl/status/statusor.h>

#include "core/state/readable_files.h"
#include "core/state/variable.h"

namespace sluice::internal {

class KernelServices;

class VariableStore {
 public:
  explicit VariableStore(ReadableFiles files, KernelServices* services = nullptr)
      : files_(std::move(files)), services_(services) {}

  // What tables may be filled from.
  const ReadableFiles& files() const { return files_; }
  // Null outside a session.
  KernelServices* services() const { return services_; }

  // The variable of the node with this name and these attrs.
  absl::StatusOr<std::shared_ptr<VariableState>> Declare(VariableState::Kind kind,
                                                         const std::string& node_name,
                                                         const Attrs& attrs);

  // The T of that node, which is made of `arguments` if it is new.
  template <typename T, typename... Arguments>
  std::shared_ptr<T> FindOrCreate(const std::string& node_name, const Attrs& attrs,
                                  Arguments&&... arguments) {
    const std::scoped_lock lock(mutex_);
    ResourcePtr& resource =
        resources_[{typeid(T), attrs.get<std::string>("container"), SharedName(node_name, attrs)}];
    if (resource == nullptr) resource = std::make_shared<T>(std::forward<Arguments>(arguments)...);
    return std::static_pointer_cast<T>(resource);
  }

  static std::string SharedName(const std::string& node_name, const Attrs& attrs);

 private:
  const ReadableFiles files_;
  KernelServices* const services_;
  std::mutex mutex_;
  absl::flat_hash_map<std::tuple<std::type_index, std::string, std::string>, ResourcePtr>
      resources_;
};

}  // namespace sluice::internal
