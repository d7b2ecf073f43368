sluice_add_layer(
  placer
  SOURCES
    balanced_placer.cc
    colocation.cc
    constraints.cc
    costs.cc
    devices/device.cc
    devices/device_name.cc
    devices/ggml_table.cc
    devices/profile.cc
    devices/tasks.cc
    explainer.cc
    logs/log_reader.cc
    logs/log_writer.cc
    simple_placer.cc
  DEPENDS core storage
  USES Sluice::re2
  PRECOMPILE <core/typed/typed_graph.h>)
