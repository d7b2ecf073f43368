cmake_minimum_required(VERSION 3.25)
project(Words LANGUAGES CXX)

find_package(Sluice 0.1 REQUIRED)
add_executable(words main.cc)
target_link_libraries(words PRIVATE Sluice::word2vec)
