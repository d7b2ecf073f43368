# How Sluice's targets are made, so that each folder's CMakeLists.txt is little more than a list.

set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

# Warnings and sanitizers, for every target.
function(sluice_configure target)
  target_compile_features(${target} PUBLIC cxx_std_20)
  target_compile_options(
    ${target} PRIVATE -Wall -Wextra -Wshadow -Wnon-virtual-dtor -Woverloaded-virtual
                      -fno-semantic-interposition)
  # With no trace of the checkout's path in them, objects can be cached from one to another.
  target_compile_options(${target} PRIVATE -ffile-prefix-map=${PROJECT_SOURCE_DIR}/=)
  if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
    # GCC 12 raises these inside Abseil, Eigen and its own headers once they are inlined.
    target_compile_options(${target} PRIVATE -Wno-maybe-uninitialized -Wno-restrict)
  else()
    # Clang raises these for libstdc++ 12's stable_sort, and for the way to write a LazyRE2.
    target_compile_options(${target} PRIVATE -Wno-deprecated-declarations
                                             -Wno-missing-field-initializers)
  endif()
  if(SLUICE_WARNINGS_AS_ERRORS)
    target_compile_options(${target} PRIVATE -Werror)
  endif()
  if(SLUICE_SANITIZERS)
    target_compile_options(${target} PRIVATE -fsanitize=${SLUICE_SANITIZERS}
                                             -fno-sanitize-recover=all -fno-omit-frame-pointer)
    target_link_options(${target} PUBLIC -fsanitize=${SLUICE_SANITIZERS})
  endif()
endfunction()

# sluice_add_layer(name SOURCES file... [DEPENDS layer...] [USES library...] [PRECOMPILE header...])
function(sluice_add_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "" "" "SOURCES;DEPENDS;USES;PRECOMPILE")
  set(target sluice_${name})
  list(TRANSFORM ARG_DEPENDS PREPEND sluice_)
  add_library(${target} OBJECT ${ARG_SOURCES})
  sluice_configure(${target})
  target_include_directories(${target} PUBLIC ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)
  target_link_libraries(${target} PUBLIC ${ARG_DEPENDS} ${ARG_USES} ${SLUICE_PUBLIC_DEPENDENCIES})
  target_precompile_headers(${target} PRIVATE ${ARG_PRECOMPILE})
  set_property(GLOBAL APPEND PROPERTY SLUICE_LAYERS ${target})
  # Those who link the installed library do not need what has only headers, or is loaded on use.
  list(TRANSFORM ARG_USES REPLACE "^(Eigen3::|nlohmann_json::|MPI::|Sluice::icuuc).*"
                                  "$<BUILD_INTERFACE:\\0>")
  set_property(GLOBAL APPEND PROPERTY SLUICE_PRIVATE_DEPENDENCIES ${ARG_USES})
endfunction()

# sluice_add_library_of_layers(name [WITHOUT layer...]) joins the layers into a library. Those who
# link it see only include/.
function(sluice_add_library_of_layers target)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "" "" WITHOUT)
  get_property(layers GLOBAL PROPERTY SLUICE_LAYERS)
  list(TRANSFORM ARG_WITHOUT PREPEND sluice_)
  list(REMOVE_ITEM layers ${ARG_WITHOUT})
  get_property(dependencies GLOBAL PROPERTY SLUICE_PRIVATE_DEPENDENCIES)
  list(TRANSFORM layers REPLACE "(.+)" "$<TARGET_OBJECTS:\\1>" OUTPUT_VARIABLE objects)
  add_library(${target} STATIC ${objects})
  add_library(Sluice::${target} ALIAS ${target})
  sluice_configure(${target})
  target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
  target_link_libraries(${target} PUBLIC ${SLUICE_PUBLIC_DEPENDENCIES} PRIVATE ${dependencies})
endfunction()

# Makes a shared library export what the version script names, and load only what it calls.
function(sluice_export_only target script)
  cmake_path(ABSOLUTE_PATH script)
  target_link_options(${target} PRIVATE LINKER:--version-script=${script},--as-needed
                                        LINKER:-Bsymbolic-functions)
  set_property(TARGET ${target} APPEND PROPERTY LINK_DEPENDS ${script})
endfunction()

# Links the objects of the static library again, as libsluice.so. Its name holds the whole version,
# since the C++ API is stable as source only.
function(sluice_add_shared_library)
  get_target_property(objects sluice SOURCES)
  get_property(dependencies GLOBAL PROPERTY SLUICE_PRIVATE_DEPENDENCIES)
  add_library(sluice_shared SHARED ${objects})
  add_library(Sluice::shared ALIAS sluice_shared)
  sluice_configure(sluice_shared)
  sluice_export_only(sluice_shared cmake/libsluice.map)
  # Its threads and thread-local pools outlive any dlclose.
  target_link_options(sluice_shared PRIVATE LINKER:-z,nodelete)
  set_target_properties(
    sluice_shared PROPERTIES OUTPUT_NAME sluice EXPORT_NAME shared SOVERSION ${PROJECT_VERSION}
                             LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
  target_include_directories(sluice_shared PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
  target_link_libraries(sluice_shared PUBLIC ${SLUICE_PUBLIC_DEPENDENCIES} PRIVATE ${dependencies})
endfunction()

# sluice_link_internals(target [SHARED]) is for what includes the layers' own headers.
function(sluice_link_internals target)
  get_property(dependencies GLOBAL PROPERTY SLUICE_PRIVATE_DEPENDENCIES)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR})
  target_include_directories(${target} SYSTEM PRIVATE ${PROJECT_BINARY_DIR}/generated)
  set(library Sluice::sluice)
  if(SHARED IN_LIST ARGN)
    set(library Sluice::shared)
  endif()
  target_link_libraries(${target} PRIVATE ${library} ${dependencies})
endfunction()
