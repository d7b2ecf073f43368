#include "bindings/c/run/options.h"

#include <algorithm>
#include <cstdlib>

#include <absl/strings/str_split.h>

#include "bindings/c/values/buffer.h"
#include "bindings/c/values/status.h"
#include "core/words.h"
#include "tensorflow/c/c_api_experimental.h"

namespace sluice::c_api {
namespace {

// TensorFlow has a pool for the nodes and one for their loops, each of which is by default as
// large as the machine. Sluice has one for both, which is as large as the larger that is set.
int ThreadsOf(const proto::ConfigProto& config) {
  const int for_loops = config.intra_op_parallelism_threads();
  return for_loops > 0 ? std::max(for_loops, config.inter_op_parallelism_threads()) : 0;
}

int CountOf(const proto::ConfigProto& config, const char* type, int otherwise) {
  const auto count = config.device_count().find(type);
  return count == config.device_count().end() ? otherwise : count->second;
}

// As in TensorFlow, the count is the most to use. Unlike there, it is 0 unless it is given.
int GpusOf(const proto::ConfigProto& config) {
  const int most = CountOf(config, "GPU", 0);
  return most > 0 ? std::min(most, UsableGpus()) : 0;
}

// A ConfigProto has no field for them.
std::vector<std::filesystem::path> ReadablePaths() {
  const char* const list = std::getenv("SLUICE_ALLOW_READ");  // NOLINT(*-mt-unsafe)
  const std::vector<std::string> paths =
      absl::StrSplit(absl::NullSafeStringView(list), ':', absl::SkipEmpty());
  return {paths.begin(), paths.end()};
}

}  // namespace

absl::StatusOr<SessionOptions> FromC(const TF_SessionOptions& given) {
  if (!given.target.empty()) {
    return Unimplemented("the target is %s, but a session runs only in this process",
                         internal::Quoted(given.target));
  }
  const proto::ConfigProto& config = given.config;
  return SessionOptions{
      .threads = ThreadsOf(config),
      .cpu_devices = CountOf(config, "CPU", 1),
      .soft_placement = config.allow_soft_placement(),
      .log_placement = config.log_device_placement(),
      .readable_paths = ReadablePaths(),
      .timeout = std::chrono::milliseconds(std::max<int64_t>(config.operation_timeout_in_ms(), 0)),
      .threads_share_queues = true,
      .gpu_devices = GpusOf(config)};
}

extern "C" {

TF_SessionOptions* TF_NewSessionOptions() { return new TF_SessionOptions; }

void TF_DeleteSessionOptions(TF_SessionOptions* options) { delete options; }

void TF_SetTarget(TF_SessionOptions* options, const char* target) { options->target = target; }

void TF_SetConfig(TF_SessionOptions* options, const void* proto, size_t length, TF_Status* status) {
  Report(status, [&]() -> absl::Status {
    SLUICE_ASSIGN_OR_RETURN(options->config, Parse<proto::ConfigProto>(proto, length));
    return absl::OkStatus();
  });
}

TF_Buffer* TF_CreateConfig(unsigned char /*enable_xla*/, unsigned char /*allow_gpu_growth*/,
                           unsigned int cpu_devices) {
  proto::ConfigProto config;
  (*config.mutable_device_count())["CPU"] = static_cast<int>(cpu_devices);
  const std::string bytes = config.SerializeAsString();
  return TF_NewBufferFromString(bytes.data(), bytes.size());
}

TF_Buffer* TF_CreateRunOptions(unsigned char /*enable_full_trace*/) { return TF_NewBuffer(); }

}  // extern "C"
}  // namespace sluice::c_api
