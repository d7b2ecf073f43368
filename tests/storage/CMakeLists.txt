sluice_add_test(storage SOURCES checkpoint_test.cc cut_short_test.cc file_test.cc gguf_test.cc
                                npy_test.cc)
