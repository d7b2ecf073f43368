# It sees only Sluice's public headers, as any user's program would.
add_library(sluice_transformer STATIC model.cc task.cc train.cc)
sluice_configure(sluice_transformer)
target_include_directories(sluice_transformer PUBLIC ..)
target_link_libraries(sluice_transformer PUBLIC Sluice::sluice)

add_executable(transformer main.cc)
sluice_configure(transformer)
target_link_libraries(transformer PRIVATE sluice_transformer CLI11::CLI11)
# It only parses flags, and CLI11 takes long to optimise.
target_compile_options(transformer PRIVATE -O0)
