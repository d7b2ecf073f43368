sluice_add_layer(
  session
  SOURCES
    freeze.cc
    partition.cc
    saver.cc
    session.cc
    session_state.cc
  DEPENDS core storage ops kernels placer)
