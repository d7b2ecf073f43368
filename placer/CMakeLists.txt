sluice_add_layer(
  placer
  SOURCES
    balanced/balanced_placer.cc
    balanced/clusters.cc
    balanced/list_scheduler.cc
    colocation.cc
    constraints.cc
    costs/costs.cc
    costs/expected_graph.cc
    costs/simulator.cc
    devices/device.cc
    devices/device_name.cc
    devices/ggml_table.cc
    devices/profile.cc
    devices/tasks.cc
    explainer.cc
    logs/json_logs.cc
    logs/log_reader.cc
    logs/log_reasons.cc
    logs/log_writer.cc
    simple_placer.cc
  DEPENDS core storage
  USES nlohmann_json::nlohmann_json Sluice::re2
  PRECOMPILE <core/typed/typed_graph.h>)

# The search simulates a step thousands of times. Sanitized and unoptimised, that takes minutes.
if(SLUICE_SANITIZERS)
  set_source_files_properties(balanced/balanced_placer.cc balanced/list_scheduler.cc
                              costs/simulator.cc PROPERTIES COMPILE_OPTIONS -O1)
endif()
