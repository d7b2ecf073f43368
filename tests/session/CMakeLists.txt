sluice_add_test(session SOURCES devices_test.cc session_test.cc)
