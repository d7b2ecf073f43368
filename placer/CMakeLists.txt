sluice_add_layer(
  placer
  SOURCES
    colocation.cc
    constraints.cc
    device.cc
    device_name.cc
    log_writer.cc
    simple_placer.cc
  DEPENDS core storage
  PRECOMPILE <core/graph/typed_graph.h>)
