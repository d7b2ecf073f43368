find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module NumPy)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

# sluice_add_python_module(name source...) makes the target sluice_python_name, which is sluice._name.
function(sluice_add_python_module name)
  set(target sluice_python_${name})
  nanobind_add_module(${target} NB_SUPPRESS_WARNINGS NB_DOMAIN sluice native/arrays.cc native/calls.cc
                      ${ARGN})
  sluice_configure(${target})
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(${target} PRIVATE Python::NumPy)
  target_link_options(${target} PRIVATE LINKER:--as-needed,--exclude-libs,ALL)
  set_target_properties(${target} PROPERTIES OUTPUT_NAME _${name} INSTALL_RPATH $ORIGIN)
  install(TARGETS ${target} LIBRARY DESTINATION sluice COMPONENT python EXCLUDE_FROM_ALL)
endfunction()

sluice_add_python_module(native native/builder.cc native/interrupts.cc native/module.cc
                         native/placement.cc native/session.cc)
target_link_libraries(sluice_python_native PRIVATE Sluice::shared)
sluice_add_python_module(words native/words.cc)
target_link_libraries(sluice_python_words PRIVATE Sluice::word2vec Sluice::shared)

install(TARGETS sluice_shared LIBRARY DESTINATION sluice COMPONENT python EXCLUDE_FROM_ALL
                                      NAMELINK_SKIP)
