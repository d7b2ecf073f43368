sluice_add_test(session SOURCES devices_test.cc passes_property_test.cc passes_test.cc saver_test.cc session_test.cc)
