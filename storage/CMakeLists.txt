sluice_add_layer(
  storage
  SOURCES
    csv.cc
    file.cc
    npy.cc
    npy_format.cc
    text.cc
  DEPENDS core
  USES Sluice::csv)
