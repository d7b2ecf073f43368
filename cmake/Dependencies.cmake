# Everything comes from the system; third_party_notes.md says what each is for.
find_package(absl REQUIRED)
find_package(CLI11 2.1 REQUIRED)
find_package(Eigen3 3.4 REQUIRED NO_MODULE)
find_package(GTest REQUIRED)
find_package(hwy 1.0 REQUIRED)
find_package(Protobuf 3.15 REQUIRED)
find_package(TBB 2021 REQUIRED)
if(SLUICE_BUILD_BENCHMARKS)
  find_package(benchmark REQUIRED)
endif()

# The parts of Abseil that the public headers use.
set(SLUICE_PUBLIC_DEPENDENCIES
    absl::flat_hash_map
    absl::function_ref
    absl::inlined_vector
    absl::span
    absl::status
    absl::statusor
    absl::str_format
    absl::strings)
