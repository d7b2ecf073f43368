// The values of eager execution. Between ops, they are in the host's memory.
#pragma once

#include <optional>
#include <string>

#include "bindings/c/values/tensor.h"
#include "sluice/tensor.h"
#include "tensorflow/c/eager/c_api.h"

struct TFE_TensorHandle {
  sluice::Tensor value;
  std::string device = {};  // Its full name, or empty for the first CPU.
  // What the caller has made it of. Clients free their strings through TFE_TensorHandleResolve.
  std::optional<TF_Tensor> source = {};
};
