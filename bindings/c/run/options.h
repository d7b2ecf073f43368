// From a ConfigProto to the options of a session.
#pragma once

#include <string>

#include <absl/status/statusor.h>

#include "bindings/c/sluice_config.pb.h"
#include "sluice/session.h"
#include "tensorflow/c/c_api.h"

struct TF_SessionOptions {
  std::string target;
  sluice::proto::ConfigProto config;
};

namespace sluice::c_api {

absl::StatusOr<SessionOptions> FromC(const TF_SessionOptions& given);

}  // namespace sluice::c_api
