sluice_add_test(
  word2vec
  SOURCES
    ask_test.cc
    corpus_test.cc
    layout_test.cc
    library_test.cc
    original_flags_test.cc
    progress_test.cc
    row_exchange_test.cc
    sampling_test.cc
    subwords_test.cc
    train_test.cc
    vectors_test.cc
    windows_test.cc)
target_link_libraries(word2vec_test PRIVATE sluice_word2vec_commands sluice_word2vec Sluice::archive)
set_property(SOURCE subwords_test.cc PROPERTY COMPILE_DEFINITIONS
                                              FASTTEXT="${CMAKE_CURRENT_SOURCE_DIR}/fasttext")
set_property(SOURCE train_test.cc PROPERTY COMPILE_DEFINITIONS
                                           NORMALIZED_JOB="${CMAKE_CURRENT_SOURCE_DIR}/normalized_job")

# sluice_expect_word2vec(name exit_code words argument...) runs the program itself.
function(sluice_expect_word2vec name exit_code words)
  add_test(NAME Word2vecProgram.${name} COMMAND sh -c "\"$@\" 2>&1; echo exit $?" sh
                                                $<TARGET_FILE:sluice-word2vec> ${ARGN})
  set_tests_properties(Word2vecProgram.${name} PROPERTIES PASS_REGULAR_EXPRESSION
                                                          "${words}.*exit ${exit_code}\n$")
endfunction()

set(train train ${PROJECT_SOURCE_DIR}/LICENSE -o /dev/null)
sluice_expect_word2vec(PlacesItsCustomOp 0 "TrainWindows: /job:localhost.* 7 dimensions" ${train}
                       --dimensions 7 --epochs 1 --log-placement)
sluice_expect_word2vec(RunsTheBasicRecipe 0 "Average loss at step 0 : .* 7 dimensions" ${train}
                       --dimensions 7 --recipe basic --steps 2)
sluice_expect_word2vec(TakesTheOriginalFlags 0 " 100 dimensions" -train ${PROJECT_SOURCE_DIR}/LICENSE
                       -output /dev/null -hs 1 -iter 1 -classes 3)
sluice_expect_word2vec(BadInputExitsWithOne 1 "absent.txt: cannot open" train absent.txt -o x.bin)
sluice_expect_word2vec(NeedsAnOutput 2 "--output is required" train text.txt)
sluice_expect_word2vec(RefusesNotANumber 2 "nan is not a number" ${train} --learning-rate nan)
sluice_expect_word2vec(RefusesAFlagOfTheOtherRecipe 2 "--steps: --recipe sgns" ${train} --steps 5)
sluice_expect_word2vec(RefusesABackwardRange 2 "6-3 is not a range" ${train} --subwords 6-3)
sluice_expect_word2vec(TrainsOnSubwordsOfSets 0 "has no subwords.* 7 dimensions" ${train}
                       --dimensions 7 --epochs 1 --subwords 3-6 --sets)
add_test(NAME Word2vecExample.Runs COMMAND word2vec_basic ${PROJECT_SOURCE_DIR}/LICENSE 10)
set_tests_properties(Word2vecExample.Runs PROPERTIES PASS_REGULAR_EXPRESSION "Nearest to the: ")
sluice_add_mpi_test(Mpi.Word2vec 2 $<TARGET_FILE:sluice-word2vec> ${train} --dimensions 7)
sluice_expect_word2vec(QuantizesOnlyGguf 2 "it is for GGUF" ${train} --quantize q8_0)
