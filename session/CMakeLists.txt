sluice_add_layer(
  session
  SOURCES
    partition.cc
    session.cc
    session_state.cc
  DEPENDS core ops kernels placer)
