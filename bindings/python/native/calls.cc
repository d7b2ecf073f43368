#include "bindings/python/native/calls.h"

#include <atomic>
#include <mutex>
#include <vector>

namespace sluice::python {
namespace {

// A worker thread does not wait for the GIL, whose holder may be waiting for that thread.
struct Warnings {
  std::mutex mutex;
  std::vector<std::string> texts;
  std::atomic<bool> has_any = false;
};

Warnings& KeptWarnings() {
  static Warnings& warnings = *new Warnings;
  return warnings;
}

}  // namespace

void Raise(const absl::Status& error) {
  if (PyErr_CheckSignals() == 0) {
    const nb::object type =
        nb::module_::import_("sluice.errors").attr("_class_of")(static_cast<int>(error.code()));
    PyErr_SetObject(type.ptr(), ToText(std::string(error.message())).ptr());
  }
  throw nb::python_error();
}

nb::str ToText(const std::string& bytes) {
  PyObject* const text = PyUnicode_DecodeUTF8(bytes.data(), std::ssize(bytes), "backslashreplace");
  if (text == nullptr) throw nb::python_error();
  return nb::steal<nb::str>(text);
}

void KeepWarning(absl::string_view warning) {
  Warnings& kept = KeptWarnings();
  const std::scoped_lock lock(kept.mutex);
  kept.texts.emplace_back(warning);
  kept.has_any = true;
}

void IssueWarnings() {
  Warnings& kept = KeptWarnings();
  if (!kept.has_any) return;
  std::vector<std::string> texts;
  {
    const std::scoped_lock lock(kept.mutex);
    texts.swap(kept.texts);
    kept.has_any = false;
  }
  constexpr int kLevelOfTheCaller = 2;  // Above the package's own function.
  for (const std::string& text : texts) {
    nb::module_::import_("warnings")
        .attr("warn")(ToText(text), nb::handle(PyExc_RuntimeWarning), kLevelOfTheCaller);
  }
}

}  // namespace sluice::python
