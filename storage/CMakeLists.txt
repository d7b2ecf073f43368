# Each codebook becomes an array.
set(grids "")
foreach(name iq1 iq2_s iq2_xs iq2_xxs iq3_s iq3_xxs iq4)
  file(READ blocks/grids/${name}.txt numbers)
  string(REGEX REPLACE "([0-9]+)" "\\1," numbers "${numbers}")
  string(APPEND grids "constexpr auto ${name} = std::to_array<int8_t>({\n${numbers}});\n")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS blocks/grids/${name}.txt)
endforeach()
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/storage/blocks/grids.inc CONTENT "${grids}")

sluice_add_layer(
  storage
  SOURCES
    blocks/format.cc
    checkpoint/checkpoint.cc
    checkpoint/folder.cc
    checkpoint/locate.cc
    checkpoint/parameter_files.cc
    checkpoint/region.cc
    checkpoint/sorted_table.cc
    checkpoint/state_file.cc
    checkpoint/version_1.cc
    checkpoint/version_2.cc
    checkpoint/version_2_reader.cc
    checkpoint/version_2_writer.cc
    checksum.cc
    csv.cc
    draft.cc
    file.cc
    gguf/reader.cc
    gguf/writer.cc
    mapped_file.cc
    npy.cc
    npy_format.cc
    npy_strings.cc
    records/byte_stream.cc
    records/record_file.cc
    records/records.cc
    text.cc
  DEPENDS core
  USES Sluice::csv Sluice::isal Sluice::leveldb Sluice::re2)
set_source_files_properties(blocks/format.cc PROPERTIES COMPILE_OPTIONS
                                                        -isystem${PROJECT_BINARY_DIR}/generated)
