add_executable(
  sluice_cli
  bench.cc
  convert.cc
  devices.cc
  grad.cc
  inspect.cc
  interruption.cc
  job.cc
  loading.cc
  log.cc
  main.cc
  monitor.cc
  ops.cc
  outputs.cc
  place.cc
  run.cc
  steps.cc)
set_target_properties(sluice_cli PROPERTIES OUTPUT_NAME sluice)
sluice_configure(sluice_cli)
# For its own headers. tools/check-includes keeps it from those of the library's layers.
target_include_directories(sluice_cli PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(sluice_cli PRIVATE sluice_op_check Sluice::sluice CLI11::CLI11)
