add_library(sluice_op_check STATIC check_table.cc plain_blocks.cc reference.cc row_checker.cc
                                   row_graph.cc)
sluice_configure(sluice_op_check)
sluice_link_internals(sluice_op_check)
