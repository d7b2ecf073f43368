sluice_add_layer(
  storage
  SOURCES
    file.cc
    npy.cc
    npy_format.cc
    text.cc
  DEPENDS core)
