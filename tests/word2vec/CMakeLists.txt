sluice_add_test(
  word2vec
  SOURCES
    corpus_test.cc
    report_test.cc
    sampling_test.cc
    skip_gram_test.cc
    train_test.cc)
target_link_libraries(word2vec_test PRIVATE sluice_word2vec)

# sluice_expect_word2vec(name exit_code words argument...) runs the program itself.
function(sluice_expect_word2vec name exit_code words)
  add_test(NAME Word2vecProgram.${name} COMMAND sh -c "\"$@\" 2>&1; echo exit $?" sh
                                                $<TARGET_FILE:sluice-word2vec> ${ARGN})
  set_tests_properties(Word2vecProgram.${name} PROPERTIES PASS_REGULAR_EXPRESSION
                                                          "${words}.*exit ${exit_code}\n$")
endfunction()

set(train train ${PROJECT_SOURCE_DIR}/LICENSE -o /dev/null)
sluice_expect_word2vec(PlacesItsCustomOp 0 "TrainSkipGram: /job:localhost.* 7 dimensions" ${train}
                       --dimensions 7 --epochs 1 --log-placement)
sluice_expect_word2vec(RunsTheBasicRecipe 0 "Average loss at step 0 : .* 7 dimensions" ${train}
                       --dimensions 7 --recipe basic --steps 2)
sluice_expect_word2vec(BadInputExitsWithOne 1 "absent.txt: cannot open" train absent.txt -o x.bin)
sluice_expect_word2vec(NeedsAnOutput 2 "--output is required" train text.txt)
sluice_expect_word2vec(RefusesNotANumber 2 "nan is not a number" ${train} --learning-rate nan)
sluice_expect_word2vec(RefusesAFlagOfTheOtherRecipe 2 "--steps: --recipe sgns" ${train} --steps 5)
