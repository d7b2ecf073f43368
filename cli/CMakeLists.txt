add_executable(
  sluice_cli
  bench.cc
  convert.cc
  grad.cc
  inspect.cc
  interruption.cc
  job.cc
  loading.cc
  log.cc
  main.cc
  ops.cc
  outputs.cc
  place.cc
  placing.cc
  run.cc)
set_target_properties(sluice_cli PROPERTIES OUTPUT_NAME sluice)
sluice_configure(sluice_cli)
sluice_link_internals(sluice_cli)
target_link_libraries(sluice_cli PRIVATE CLI11::CLI11)
