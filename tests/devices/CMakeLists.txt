sluice_add_test(devices SOURCES cpu_devices_test.cc)
