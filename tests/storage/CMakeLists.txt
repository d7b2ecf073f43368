sluice_add_test(storage SOURCES file_test.cc npy_test.cc)
