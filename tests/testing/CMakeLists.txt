sluice_add_test(testing SOURCES helpers_test.cc)
