sluice_add_test(placer SOURCES devices_test.cc log_test.cc placer_test.cc)
