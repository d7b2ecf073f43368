set(generated ${PROJECT_BINARY_DIR}/generated)
set(outputs ${generated}/proto/sluice_graph.pb.cc ${generated}/proto/sluice_graph.pb.h)
file(MAKE_DIRECTORY ${generated})
add_custom_command(
  OUTPUT ${outputs}
  COMMAND protobuf::protoc --proto_path=${PROJECT_SOURCE_DIR} --cpp_out=${generated}
          ${CMAKE_CURRENT_SOURCE_DIR}/sluice_graph.proto
  DEPENDS sluice_graph.proto)
add_custom_target(sluice_generated_sources DEPENDS ${outputs})

sluice_add_layer(proto SOURCES ${outputs} USES protobuf::libprotobuf)
add_dependencies(sluice_proto sluice_generated_sources)
target_include_directories(sluice_proto SYSTEM PUBLIC ${generated})
target_compile_options(sluice_proto PRIVATE -w)
