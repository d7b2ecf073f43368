// Running one test on each device, with the passes on and off.
#include <string>
#include <utility>
#include <vector>

#include "sluice/testing.h"

namespace sluice::testing {
namespace {

struct Configuration {
  std::string name;
  int gpu_devices = 0;
  Device* device = nullptr;
  bool optimize = true;
};

// GoogleTest runs one test at a time, and the threads that a test starts should see this too.
const Configuration*& CurrentConfiguration() {
  static const Configuration* current = nullptr;
  return current;
}

class ScopedConfiguration {
 public:
  explicit ScopedConfiguration(const Configuration& configuration)
      : outer_(std::exchange(CurrentConfiguration(), &configuration)) {}
  ScopedConfiguration(const ScopedConfiguration&) = delete;
  ScopedConfiguration& operator=(const ScopedConfiguration&) = delete;
  ~ScopedConfiguration() { CurrentConfiguration() = outer_; }

 private:
  const Configuration* outer_;
};

}  // namespace

void OnEachDevice(const std::function<void()>& body, absl::Span<Device* const> more_devices) {
  std::vector<Configuration> configurations = {{.name = "cpu:0"}};
  if (UsableGpus() > 0) configurations.push_back({.name = "gpu:0", .gpu_devices = 1});
  for (Device* const device : more_devices) {
    configurations.push_back({.name = device->info().name, .device = device});
  }
  for (Configuration& configuration : configurations) {
    for (const bool optimize : {true, false}) {
      configuration.optimize = optimize;
      SCOPED_TRACE("on " + configuration.name + ", with the passes " + (optimize ? "on" : "off"));
      const ScopedConfiguration scope(configuration);
      body();
    }
  }
}

SessionOptions TestOptions(SessionOptions options) {
  const Configuration* const configuration = CurrentConfiguration();
  if (configuration == nullptr) return options;
  options.optimize = configuration->optimize;
  options.gpu_devices = configuration->gpu_devices;
  options.devices.clear();
  if (configuration->device != nullptr) options.devices.push_back(configuration->device);
  return options;
}

}  // namespace sluice::testing
