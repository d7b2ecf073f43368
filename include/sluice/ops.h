// Every function that adds ops to a graph. Those that take no builder add to their inputs' graph.
// An op with no function here can be added by name, with AddOp.
#pragma once

#include "sluice/gradients.h"
#include "sluice/graph_builder.h"
#include "sluice/ops/array.h"
#include "sluice/ops/embedding.h"
#include "sluice/ops/flow.h"
#include "sluice/ops/math.h"
#include "sluice/ops/nn.h"
#include "sluice/ops/random.h"
#include "sluice/ops/train.h"
#include "sluice/ops/variables.h"
