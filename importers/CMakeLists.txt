sluice_add_layer(
  importers
  SOURCES
    convert.cc
    graph_io.cc
    graph_or_listing.cc
    import_faults.cc
    meta_graph.cc
    model_file.cc
    proto_format.cc
    samediff/counterparts.cc
    samediff/listing.cc
    tensorflow/captures.cc
    tensorflow/frozen_updates.cc
    tensorflow/keras_twins.cc
    tensorflow/node_index.cc
    tensorflow/object_nodes.cc
    tensorflow/saved_gradients.cc
    tensorflow/saved_model.cc
    tensorflow/serving_graph.cc
    tensorflow/static_variables.cc
    tensorflow_names.cc
  DEPENDS core storage session
  USES Sluice::re2)

# It is apart since sluice-word2vec does without it, and JSON takes long to compile.
sluice_add_layer(lists SOURCES lists.cc DEPENDS core storage USES nlohmann_json::nlohmann_json)

add_subdirectory(paddle)
