# What `cmake --install` installs, and the packages that CPack makes of it. All of it may be moved.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/Sluice)
set_target_properties(sluice_testing PROPERTIES EXPORT_NAME testing)
set_target_properties(sluice_word2vec PROPERTIES EXPORT_NAME word2vec)
foreach(target sluice sluice_testing sluice_word2vec)
  install(TARGETS ${target} EXPORT ${target}-targets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  install(EXPORT ${target}-targets NAMESPACE Sluice:: DESTINATION ${package_dir})
endforeach()
# With no libsluice.so, -lsluice goes on meaning the static library.
install(TARGETS sluice_shared EXPORT sluice-targets LIBRARY NAMELINK_SKIP
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/sluice TYPE INCLUDE)

# In folders of their own, these cannot take the place of TensorFlow's unasked.
set(tensorflow_dir ${CMAKE_INSTALL_LIBDIR}/sluice)
set(tensorflow_headers ${CMAKE_INSTALL_INCLUDEDIR}/sluice-tensorflow)
set_target_properties(sluice_tensorflow PROPERTIES EXPORT_NAME tensorflow INSTALL_RPATH $ORIGIN/..)
install(TARGETS sluice_tensorflow EXPORT sluice-targets DESTINATION ${tensorflow_dir}
        INCLUDES DESTINATION ${tensorflow_headers})
install(FILES ${SLUICE_FRAMEWORK_LINKS} DESTINATION ${tensorflow_dir})
install(DIRECTORY bindings/c/include/tensorflow DESTINATION ${tensorflow_headers})

foreach(target sluice_cli sluice-word2vec)
  install(TARGETS ${target})
  install(FILES cli/completion.bash RENAME $<TARGET_FILE_NAME:${target}>
          DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
endforeach()

set(doc_dir ${CMAKE_INSTALL_DATADIR}/doc/sluice)
install(FILES CHANGELOG.md LICENSE README.md storage/blocks/grids/LICENSE.ggml third_party_notes.md
        DESTINATION ${doc_dir})
install(DIRECTORY docs examples DESTINATION ${doc_dir})

# The names of the library's dependencies in one namespace: "csv" for Sluice::csv.
function(sluice_dependencies_in namespace result)
  get_target_property(names sluice LINK_LIBRARIES)
  list(FILTER names INCLUDE REGEX "^${namespace}::")
  list(TRANSFORM names REPLACE "^.*::" "")
  list(REMOVE_DUPLICATES names)
  set(${result} ${names} PARENT_SCOPE)
endfunction()
sluice_dependencies_in(Sluice plain_libraries)
sluice_dependencies_in(absl pc_abseil)

configure_file(cmake/SluiceConfig.cmake.in package/SluiceConfig.cmake @ONLY)
write_basic_package_version_file(package/SluiceConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/package/SluiceConfig.cmake
              ${PROJECT_BINARY_DIR}/package/SluiceConfigVersion.cmake DESTINATION ${package_dir})

list(TRANSFORM pc_abseil PREPEND absl_)
list(JOIN pc_abseil " " pc_abseil)
list(TRANSFORM plain_libraries PREPEND -l OUTPUT_VARIABLE pc_libraries)
list(JOIN pc_libraries " " pc_libraries)
cmake_path(RELATIVE_PATH CMAKE_INSTALL_PREFIX BASE_DIRECTORY ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig
           OUTPUT_VARIABLE pc_prefix)
configure_file(cmake/sluice.pc.in package/sluice.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/package/sluice.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_NAME sluice)
set(CPACK_PACKAGE_CONTACT "The Sluice maintainers")
set(CPACK_PACKAGE_DESCRIPTION "Runs and trains TensorFlow graphs, without TensorFlow.
It has the programs sluice and sluice-word2vec, the C++ library, and TensorFlow's C API.")
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/package)
set(CPACK_PACKAGE_FILE_NAME sluice-${PROJECT_VERSION}-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS_PRIVATE_DIRS ${PROJECT_BINARY_DIR}/lib)
if(SLUICE_MPI)
  set(CPACK_DEBIAN_PACKAGE_SUGGESTS openmpi-bin) # No scan finds what is loaded on use.
endif()
# The programs run without these, which are for linking the library.
set(recommended absl gmock protobuf tbb ${plain_libraries})
list(TRANSFORM recommended REPLACE "(.+)" "lib\\1-dev")
list(JOIN recommended ", " CPACK_DEBIAN_PACKAGE_RECOMMENDS)
include(CPack)
