# It sees only Sluice's public headers, as any user's program would. Its loops are written in simd/.
add_library(
  sluice_word2vec STATIC
  basic/model.cc
  basic/recipe.cc
  cli/original_flags.cc
  cli/use.cc
  interruption.cc
  memory_limit.cc
  progress.cc
  rescue.cc
  sgns/alias_table.cc
  sgns/huffman_tree.cc
  sgns/losses.cc
  sgns/model.cc
  sgns/recipe.cc
  sgns/row_exchange.cc
  sgns/snapshot.cc
  sgns/tile_sampler.cc
  sgns/train_tiles.cc
  sgns/window_op.cc
  text/corpus.cc
  text/counter.cc
  text/gzip.cc
  text/input.cc
  text/lines.cc
  text/output_file.cc
  text/plain_text.cc
  text/questions.cc
  text/scratch_file.cc
  text/stretches.cc
  text/text.cc
  text/vocabulary.cc
  text/vocabulary_file.cc
  text/words.cc
  train.cc
  vectors/binary_rows.cc
  vectors/classes.cc
  vectors/evaluate.cc
  vectors/gguf.cc
  vectors/lookup_graph.cc
  vectors/plot.cc
  vectors/read.cc
  vectors/space.cc
  vectors/spelling.cc
  vectors/tsne.cc
  vectors/vector_file.cc
  vectors/write.cc
  word_choice.cc)
sluice_configure(sluice_word2vec)
target_include_directories(sluice_word2vec PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>
                                                  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_libraries(sluice_word2vec PUBLIC ${SLUICE_PUBLIC_DEPENDENCIES}
                      PRIVATE Eigen3::Eigen Sluice::farmhash Sluice::re2 Sluice::unistring
                              Sluice::zip TBB::tbb ZLIB::ZLIB)
target_compile_definitions(sluice_word2vec PRIVATE ZLIB_CONST)

foreach(isa IN LISTS SLUICE_ISAS)
  set(target sluice_word2vec_${isa})
  add_library(${target} OBJECT sgns/tile_loops.cc)
  sluice_configure(${target})
  sluice_compile_for_isa(${target} ${isa})
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR})
  target_sources(sluice_word2vec PRIVATE $<TARGET_OBJECTS:${target}>)
endforeach()
sluice_announce_isas(sluice_word2vec)

add_executable(sluice-word2vec cli/main.cc)
sluice_configure(sluice-word2vec)
target_link_libraries(sluice-word2vec PRIVATE sluice_word2vec sluice_base CLI11::CLI11)
