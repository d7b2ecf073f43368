sluice_add_test(placer SOURCES balanced_test.cc devices_test.cc log_test.cc placer_test.cc)
