#include "bindings/python/native/module.h"

#include "bindings/python/native/arrays.h"
#include "sluice/version.h"

namespace sluice::python {

nb::object ToTuple(const PartialShape& shape) {
  if (!shape.has_rank()) return nb::none();
  nb::list sizes;
  for (const Dim dim : shape.dims()) sizes.append(dim == kUnknownDim ? nb::none() : nb::cast(dim));
  return nb::tuple(sizes);
}

}  // namespace sluice::python

// NOLINTNEXTLINE: the macro's own code.
NB_MODULE(_native, module) {
  // Graphs that a program still holds when it exits are no leak.
  nanobind::set_leak_warnings(false);
  sluice::python::ImportNumPy();
  module.def("describe_version", &sluice::DescribeVersion);
  sluice::python::BindBuilder(module);
  sluice::python::BindSession(module);
  sluice::python::BindPlacement(module);
}
