// What the definition of an op is written with.
#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "core/geometry/axes.h"
#include "core/geometry/broadcast.h"
#include "core/registry/default_rules.h"
#include "core/registry/op_traits.h"
#include "core/tensor/integers.h"
#include "ops/builder_rules.h"
#include "ops/cost_rules.h"
#include "ops/gradient_rules.h"
#include "ops/shape_rules.h"
#include "sluice/op.h"
#include "sluice/ops.h"
#include "sluice/status.h"
