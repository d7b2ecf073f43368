# The programs are C, as the library's clients are. c/compare holds TensorFlow to the same output.
enable_language(C)

function(sluice_configure_c target)
  target_compile_options(${target} PRIVATE -O0 -Wall -Wextra)
  if(SLUICE_WARNINGS_AS_ERRORS)
    target_compile_options(${target} PRIVATE -Werror)
  endif()
  if(SLUICE_SANITIZERS)
    target_compile_options(${target} PRIVATE -fsanitize=${SLUICE_SANITIZERS})
  endif()
  # The sanitizers' runtime for C++ has to be in the program.
  set_target_properties(${target} PROPERTIES LINKER_LANGUAGE CXX UNITY_BUILD OFF
                                             RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  target_link_libraries(${target} PRIVATE Sluice::tensorflow)
endfunction()

add_library(c_kit OBJECT c/kit.c)
sluice_configure_c(c_kit)
add_custom_target(c_api_tests)
foreach(name IN ITEMS eager functions graphs saved_model sessions sluice_only values)
  add_executable(c_${name} c/${name}.c)
  sluice_configure_c(c_${name})
  target_link_libraries(c_${name} PRIVATE c_kit)
  add_dependencies(c_api_tests c_${name})
  add_test(NAME CApi.${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/c/expect $<TARGET_FILE:c_${name}>
                                     ${CMAKE_CURRENT_SOURCE_DIR}/c/${name}.expected)
endforeach()

add_test(NAME CApi.libraries COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/c/check-library
                                     $<TARGET_FILE:sluice_tensorflow>)
