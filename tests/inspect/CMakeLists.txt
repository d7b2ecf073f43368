sluice_add_test(inspect SOURCES lint_test.cc page_test.cc placement_test.cc report_test.cc
                                summary_test.cc support_test.cc timing_test.cc)
