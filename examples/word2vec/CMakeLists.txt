add_executable(word2vec_basic main.cc)
sluice_configure(word2vec_basic)
target_link_libraries(word2vec_basic PRIVATE Sluice::sluice)
