sluice_add_layer(
  devices
  SOURCES cpu/cpu_devices.cc cpu/topology.cc
  DEPENDS core
  USES Sluice::hwloc)
