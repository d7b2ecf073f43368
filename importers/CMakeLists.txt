sluice_add_layer(
  importers
  SOURCES
    graph_io.cc
    meta_graph.cc
    model_file.cc
    proto_format.cc
  DEPENDS core storage)
