# The instruction sets that vector loops are compiled for. See simd/vector.h.

set(SLUICE_ISAS baseline)
set(SLUICE_FLAGS_avx2 -mavx2 -mfma -mf16c -mprfchw)
# GCC 12 takes the registers that its own intrinsics leave undefined for mistakes.
set(SLUICE_FLAGS_avx512 ${SLUICE_FLAGS_avx2} -mavx512f -mavx512dq -mavx512bw -mavx512vl
                        -Wno-uninitialized)

# Under a sanitizer the loops are not optimised, which would take many minutes. Functions that the
# linker shares between the sets then do no harm only if this machine has the set.
function(sluice_offer_isa isa feature)
  if(SLUICE_SANITIZERS)
    check_source_runs(CXX "int main() { return !__builtin_cpu_supports(\"${feature}\"); }"
                      SLUICE_RUNS_${isa})
    if(NOT SLUICE_RUNS_${isa})
      message(WARNING "This machine cannot run the ${isa} loops, so they are not sanitized.")
      return()
    endif()
  endif()
  set(SLUICE_ISAS ${SLUICE_ISAS} ${isa} PARENT_SCOPE)
endfunction()

# The loops share nothing between threads, so one set is enough for ThreadSanitizer.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64" AND NOT SLUICE_SANITIZERS STREQUAL "thread")
  include(CheckSourceRuns)
  sluice_offer_isa(avx2 avx2)
  sluice_offer_isa(avx512 avx512vl)
endif()

# Loops are optimised even in a debug build, since a function that is not inlined could be shared
# between the sets.
function(sluice_compile_for_isa target isa)
  if(NOT SLUICE_SANITIZERS)
    target_compile_options(${target} PRIVATE -O2)
  endif()
  target_compile_options(${target} PRIVATE -fwrapv -fno-math-errno -fno-trapping-math
                                           ${SLUICE_FLAGS_${isa}})
  target_compile_definitions(${target} PRIVATE NDEBUG SLUICE_ISA=${isa})
endfunction()

# Tells the code that chooses among the sets which there are, as SLUICE_HAS_AVX2_LOOPS and so on.
function(sluice_announce_isas target)
  foreach(isa IN LISTS SLUICE_ISAS)
    string(TOUPPER ${isa} name)
    if(NOT isa STREQUAL "baseline")
      target_compile_definitions(${target} PRIVATE SLUICE_HAS_${name}_LOOPS)
    endif()
  endforeach()
endfunction()
