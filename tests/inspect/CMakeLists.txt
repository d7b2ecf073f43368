sluice_add_test(inspect SOURCES page_test.cc report_test.cc)
