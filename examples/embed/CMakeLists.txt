add_executable(embed main.cc)
sluice_configure(embed)
target_link_libraries(embed PRIVATE Sluice::sluice)
