set(generated ${PROJECT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${generated})
set(sources "")
foreach(schema IN ITEMS sluice_checkpoint sluice_example sluice_graph sluice_model sluice_paddle
                        sluice_summary)
  set(outputs ${generated}/proto/${schema}.pb.cc ${generated}/proto/${schema}.pb.h)
  add_custom_command(
    OUTPUT ${outputs}
    COMMAND protobuf::protoc --proto_path=${PROJECT_SOURCE_DIR} --cpp_out=${generated}
            ${CMAKE_CURRENT_SOURCE_DIR}/${schema}.proto
    DEPENDS ${schema}.proto)
  list(APPEND sources ${outputs})
endforeach()
add_custom_target(sluice_generated_sources DEPENDS ${sources})

sluice_add_layer(proto SOURCES ${sources} USES protobuf::libprotobuf)
add_dependencies(sluice_proto sluice_generated_sources)
target_include_directories(sluice_proto SYSTEM PUBLIC ${generated})
target_compile_options(sluice_proto PRIVATE -w)
# Generated files give their static objects the same names.
set_target_properties(sluice_proto PROPERTIES UNITY_BUILD OFF)
