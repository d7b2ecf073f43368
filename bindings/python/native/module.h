// The parts of sluice._native. It is private: the Python files beside it are the package's API.
#pragma once

#include <string>
#include <vector>

#include <nanobind/nanobind.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/unique_ptr.h>
#include <nanobind/stl/vector.h>

#include "bindings/python/native/calls.h"
#include "sluice/session.h"

namespace sluice::python {

void BindBuilder(nb::module_& module);
void BindPlacement(nb::module_& module);
void BindSession(nb::module_& module);

// A plan, with the session by which to cancel it.
struct BoundPlan {
  Session session;
  Plan plan;
};

// None for an unknown rank, and None for each unknown size.
nb::object ToTuple(const PartialShape& shape);

}  // namespace sluice::python
