# Everything comes from the system; third_party_notes.md says what each is for.
find_package(absl REQUIRED)
find_package(Eigen3 3.4 REQUIRED NO_MODULE)
find_package(nlohmann_json 3.10 REQUIRED)
find_package(Protobuf 3.15 REQUIRED)
find_package(TBB 2021 REQUIRED)
if(SLUICE_BUILD_BENCHMARKS)
  find_package(benchmark REQUIRED)
endif()
if(SLUICE_WITH_MPI)
  set(MPI_CXX_SKIP_MPICXX ON)
  find_package(MPI 3.0 COMPONENTS CXX)
  if(MPI_FOUND)
    set(SLUICE_MPI MPI::MPI_CXX)
    # It is loaded when it is first used, by the name that a linker would have recorded.
    list(GET MPI_CXX_LIBRARIES 0 library)
    execute_process(COMMAND ${CMAKE_OBJDUMP} -p ${library} OUTPUT_VARIABLE headers
                    COMMAND_ERROR_IS_FATAL ANY)
    string(REGEX REPLACE ".*SONAME +([^\n]+).*" "\\1" SLUICE_MPI_SONAME "${headers}")
  endif()
endif()
if(SLUICE_WITH_VULKAN)
  # Nothing links the loader, which is opened when a GPU is asked for.
  find_path(SLUICE_VULKAN_INCLUDE_DIR vulkan/vulkan_core.h)
  find_program(SLUICE_GLSLC glslc)
  if(SLUICE_VULKAN_INCLUDE_DIR AND SLUICE_GLSLC)
    set(SLUICE_VULKAN ${SLUICE_VULKAN_INCLUDE_DIR})
  endif()
endif()

# These come without a CMake package.
function(sluice_find_library name header)
  find_path(${name}_INCLUDE_DIR ${header} REQUIRED)
  find_library(${name}_LIBRARY ${name} REQUIRED)
  add_library(Sluice::${name} UNKNOWN IMPORTED)
  set_target_properties(Sluice::${name} PROPERTIES IMPORTED_LOCATION ${${name}_LIBRARY})
  target_include_directories(Sluice::${name} INTERFACE ${${name}_INCLUDE_DIR})
endfunction()
sluice_find_library(csv csv.h)
sluice_find_library(farmhash farmhash.h)
sluice_find_library(gif gif_lib.h)
sluice_find_library(hwloc hwloc.h)
sluice_find_library(icuuc unicode/ucnv.h)
sluice_find_library(isal isa-l/crc.h)
sluice_find_library(jpeg jpeglib.h)
sluice_find_library(leveldb leveldb/table.h)
sluice_find_library(png png.h)
sluice_find_library(re2 re2/re2.h)
sluice_find_library(sodium sodium/crypto_shorthash_siphash24.h)
sluice_find_library(unistring unicase.h)

# The layout library of the placement page: Debian's node-dagre-layout, or npm's dagre 0.8.
find_file(SLUICE_DAGRE dagre.min.js REQUIRED PATHS ${CMAKE_SYSTEM_PREFIX_PATH}
          PATH_SUFFIXES share/nodejs/dagre/dist lib/node_modules/dagre/dist)

if(SLUICE_BUILD_PROGRAMS OR SLUICE_BUILD_PYTHON) # For word vectors.
  find_package(ZLIB REQUIRED)
  sluice_find_library(archive archive.h)
endif()
if(SLUICE_BUILD_PROGRAMS)
  find_package(CLI11 2.1 REQUIRED)
  find_package(GTest REQUIRED)
else()
  find_package(GTest QUIET) # For Sluice::testing.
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
