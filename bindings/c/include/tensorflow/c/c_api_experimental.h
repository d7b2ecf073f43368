// Serialised options, for a client that has no protocol buffers.
#pragma once

// NOLINTBEGIN(modernize-*, performance-enum-size, readability-*): it is C, in TensorFlow's names.
#include "tensorflow/c/c_api.h"

#ifdef __cplusplus
extern "C" {
#endif

// A ConfigProto. Sluice has no use for the first two settings.
TF_Buffer* TF_CreateConfig(unsigned char enable_xla, unsigned char allow_gpu_growth,
                           unsigned int cpu_devices);
// A RunOptions. Sluice has no use for the setting.
TF_Buffer* TF_CreateRunOptions(unsigned char enable_full_trace);

#ifdef __cplusplus
}
#endif
// NOLINTEND(modernize-*, performance-enum-size, readability-*)
