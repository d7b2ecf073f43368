// Shared libraries that are loaded when they are first used. Most programs never need MPI or ICU,
// which would be most of what they load.
#pragma once

#include <dlfcn.h>

#include <absl/status/statusor.h>

#include "core/guard.h"
#include "sluice/status.h"

namespace sluice::internal {

// Loads a library for good, unless the program has it already. `soname` is that of the version
// whose headers Sluice was compiled with.
inline absl::Status LoadSharedLibrary(const char* soname) {
  if (dlopen(soname, RTLD_LAZY | RTLD_GLOBAL) != nullptr) return absl::OkStatus();
  return FailedPrecondition("it needs the library %s, which cannot be loaded: %s", soname,
                            dlerror());  // NOLINT(*-mt-unsafe): glibc keeps it for each thread.
}

// A function or an object of a library that has been loaded. The search is the linker's own, since
// a program that links the library may have a copy of the object, and that is the one in use.
inline void* LoadedSymbol(const char* name) {
  if (void* const address = dlsym(RTLD_DEFAULT, name)) return address;
  throw StatusException(FailedPrecondition("no library has the symbol %s", name));
}

}  // namespace sluice::internal

// Stands for a function that a header declares: SLUICE_LAZY(MPI_Finalize)(). The name may be a
// macro, as ICU's are.
#define SLUICE_LAZY(function) SLUICE_INTERNAL_LAZY(function)
#define SLUICE_INTERNAL_LAZY(function)                                        \
  [] {                                                                        \
    static void* const address = ::sluice::internal::LoadedSymbol(#function); \
    return reinterpret_cast<decltype(&(function))>(address);                  \
  }()
