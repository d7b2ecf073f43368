# sluice_add_shaders(target folder name...) compiles each folder/name.comp to SPIR-V, as an
# initialiser list that the target includes by its path with ".inc" added.
function(sluice_add_shaders target folder)
  cmake_path(ABSOLUTE_PATH folder)
  cmake_path(RELATIVE_PATH folder BASE_DIRECTORY ${PROJECT_SOURCE_DIR} OUTPUT_VARIABLE path)
  set(generated ${PROJECT_BINARY_DIR}/generated)
  file(MAKE_DIRECTORY ${generated}/${path})
  set(outputs "")
  foreach(name IN LISTS ARGN)
    set(output ${generated}/${path}/${name}.comp.inc)
    add_custom_command(
      OUTPUT ${output}
      COMMAND ${SLUICE_GLSLC} --target-env=vulkan1.2 -Werror -mfmt=c -MD -MF ${output}.d
              -I ${PROJECT_SOURCE_DIR} -o ${output} ${folder}/${name}.comp
      DEPENDS ${folder}/${name}.comp
      DEPFILE ${output}.d)
    list(APPEND outputs ${output})
  endforeach()
  add_custom_target(${target}_shaders DEPENDS ${outputs})
  add_dependencies(${target} ${target}_shaders)
  add_dependencies(sluice_generated_sources ${target}_shaders)
  target_include_directories(${target} SYSTEM PRIVATE ${generated} ${SLUICE_VULKAN})
endfunction()
