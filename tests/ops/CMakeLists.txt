sluice_add_test(ops SOURCES embedding_test.cc gradient_cases/image.cc gradients_test.cc
                            optimizers_test.cc)
