sluice_add_layer(
  importers
  SOURCES
    graph_io.cc
    proto_format.cc
  DEPENDS core storage)
