set(generated ${PROJECT_BINARY_DIR}/generated)
set(config ${generated}/bindings/c/sluice_config.pb)
add_custom_command(
  OUTPUT ${config}.cc ${config}.h
  COMMAND protobuf::protoc --proto_path=${PROJECT_SOURCE_DIR} --cpp_out=${generated}
          ${CMAKE_CURRENT_SOURCE_DIR}/sluice_config.proto
  DEPENDS sluice_config.proto)
add_custom_target(sluice_generated_config DEPENDS ${config}.h)
add_dependencies(sluice_generated_sources sluice_generated_config)
set_source_files_properties(${config}.cc PROPERTIES COMPILE_OPTIONS -w)

add_library(
  sluice_tensorflow SHARED
  ${config}.cc
  eager/context.cc
  eager/handle.cc
  eager/op.cc
  eager/op_attrs.cc
  graph/description.cc
  graph/export.cc
  graph/function.cc
  graph/gradients.cc
  graph/graph.cc
  graph/import.cc
  graph/operation.cc
  graph/operation_attrs.cc
  graph/signatures.cc
  graph/while_loop.cc
  left_out.cc
  run/devices.cc
  run/options.cc
  run/runner.cc
  run/session.cc
  values/attrs.cc
  values/buffer.cc
  values/status.cc
  values/strings.cc
  values/tensor.cc)
add_library(Sluice::tensorflow ALIAS sluice_tensorflow)
add_dependencies(sluice_tensorflow sluice_generated_sources)
sluice_configure(sluice_tensorflow)
sluice_link_internals(sluice_tensorflow SHARED)
sluice_export_only(sluice_tensorflow libtensorflow.map)
target_include_directories(sluice_tensorflow PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
set_property(TARGET sluice_tensorflow PROPERTY INTERFACE_COMPILE_FEATURES) # Its clients are C.

set(folder ${PROJECT_BINARY_DIR}/lib/sluice)
set_target_properties(sluice_tensorflow PROPERTIES OUTPUT_NAME tensorflow SOVERSION 2
                                                   LIBRARY_OUTPUT_DIRECTORY ${folder})

# TensorFlow has a second library, which many programs link too. The loader sees that it is the same.
set(SLUICE_FRAMEWORK_LINKS ${folder}/libtensorflow_framework.so ${folder}/libtensorflow_framework.so.2)
file(MAKE_DIRECTORY ${folder})
foreach(link IN LISTS SLUICE_FRAMEWORK_LINKS)
  file(CREATE_LINK libtensorflow.so.2 ${link} SYMBOLIC)
endforeach()
set(SLUICE_FRAMEWORK_LINKS ${SLUICE_FRAMEWORK_LINKS} PARENT_SCOPE)
