sluice_add_test(session SOURCES devices_test.cc saver_test.cc session_test.cc)
