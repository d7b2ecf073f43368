sluice_add_test(storage SOURCES checkpoint_test.cc cut_short_test.cc file_test.cc gguf_test.cc
                                npy_test.cc state_file_test.cc taking_turns_test.cc text_test.cc)
