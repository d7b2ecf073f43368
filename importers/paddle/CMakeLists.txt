sluice_add_layer(
  paddle
  SOURCES
    batch.cc
    config.cc
    import.cc
    layer.cc
    layers/convolution.cc
    layers/costs.cc
    layers/dense.cc
    layers/images.cc
    layers/mixed.cc
    layers/recurrent.cc
    layers/sequences.cc
    layers/windows.cc
    parameter.cc
  DEPENDS core
  PRECOMPILE <importers/paddle/layer.h>)
