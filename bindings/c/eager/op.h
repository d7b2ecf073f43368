// One call of an op or a function, while its caller puts it together.
#pragma once

#include <deque>
#include <vector>

#include "bindings/c/eager/context.h"
#include "bindings/c/eager/handle.h"
#include "sluice/graph.h"

struct TFE_Op {
  TFE_Context* context;
  sluice::Node node;  // Its op, device and attrs.
  std::vector<sluice::c_api::Argument> arguments = {};
  // The type attrs that inputs have settled. As in TensorFlow, setting one later changes nothing.
  sluice::Attrs settled = {};
  std::deque<TFE_TensorHandle> inputs = {};  // Those of all arguments.
};
