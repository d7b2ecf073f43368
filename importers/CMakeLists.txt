sluice_add_layer(
  importers
  SOURCES
    graph_io.cc
    import_faults.cc
    meta_graph.cc
    model_file.cc
    proto_format.cc
    tensorflow_names.cc
  DEPENDS core storage)

add_subdirectory(paddle)
