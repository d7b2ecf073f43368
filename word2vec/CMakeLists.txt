# The library. It has Sluice's headers, and within this build leaves each program to choose between
# the whole of Sluice and its base.
add_library(
  sluice_word2vec STATIC
  basic/model.cc
  basic/recipe.cc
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
  sgns/subword_rows.cc
  sgns/tile_sampler.cc
  sgns/train_subwords.cc
  sgns/train_tiles.cc
  sgns/window_op.cc
  text/corpus.cc
  text/counter.cc
  text/file_kind.cc
  text/gzip.cc
  text/input.cc
  text/json.cc
  text/layout.cc
  text/lines.cc
  text/ngrams.cc
  text/output_file.cc
  text/phrases.cc
  text/questions.cc
  text/reading.cc
  text/scratch_file.cc
  text/segmenter.cc
  text/stretches.cc
  text/text.cc
  text/unpack.cc
  text/vocabulary.cc
  text/vocabulary_file.cc
  text/words.cc
  threads.cc
  train.cc
  vectors/binary_rows.cc
  vectors/classes.cc
  vectors/evaluate.cc
  vectors/fasttext.cc
  vectors/gguf.cc
  vectors/lexicon.cc
  vectors/lookup_graph.cc
  vectors/parse.cc
  vectors/plot.cc
  vectors/queries.cc
  vectors/row_loops.cc
  vectors/search.cc
  vectors/space.cc
  vectors/spelling.cc
  vectors/subword_graph.cc
  vectors/subword_model.cc
  vectors/tsne.cc
  vectors/vector_file.cc
  vectors/write.cc
  word_choice.cc
  word_vectors.cc)
add_library(Sluice::word2vec ALIAS sluice_word2vec)
sluice_configure(sluice_word2vec)
target_include_directories(sluice_word2vec PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>
                                                  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_libraries(
  sluice_word2vec
  PUBLIC ${SLUICE_PUBLIC_DEPENDENCIES} $<INSTALL_INTERFACE:Sluice::sluice>
  PRIVATE $<BUILD_INTERFACE:Eigen3::Eigen> $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>
          Sluice::archive Sluice::csv Sluice::farmhash Sluice::icuuc Sluice::re2 Sluice::unistring
          TBB::tbb ZLIB::ZLIB)
target_compile_definitions(sluice_word2vec PRIVATE ZLIB_CONST)

if(SLUICE_VULKAN)
  target_sources(sluice_word2vec PRIVATE gpu/windows.cc)
  target_compile_definitions(sluice_word2vec PRIVATE SLUICE_HAS_VULKAN)
  sluice_add_shaders(sluice_word2vec gpu windows)
endif()

foreach(isa IN LISTS SLUICE_ISAS)
  set(target sluice_word2vec_${isa})
  add_library(${target} OBJECT sgns/tile_loops.cc vectors/row_loops_isa.cc)
  sluice_configure(${target})
  sluice_compile_for_isa(${target} ${isa})
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR})
  target_sources(sluice_word2vec PRIVATE $<TARGET_OBJECTS:${target}>)
endforeach()
sluice_announce_isas(sluice_word2vec)

if(NOT SLUICE_BUILD_PROGRAMS)
  return()
endif()

# The commands, apart from their flags so that tests can call them.
add_library(sluice_word2vec_commands STATIC cli/answers.cc cli/ask.cc cli/original_flags.cc cli/use.cc)
sluice_configure(sluice_word2vec_commands)
target_link_libraries(sluice_word2vec_commands PUBLIC sluice_word2vec)

add_executable(sluice-word2vec cli/main.cc)
sluice_configure(sluice-word2vec)
# Each program chooses which form of the core goes under sluice_word2vec, and must name it afterwards.
target_link_libraries(sluice-word2vec PRIVATE sluice_word2vec_commands sluice_word2vec sluice_base
                                              CLI11::CLI11)
# It only parses flags, and CLI11 takes long to optimise.
target_compile_options(sluice-word2vec PRIVATE -O0)
