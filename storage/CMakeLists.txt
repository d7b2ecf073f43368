sluice_add_layer(
  storage
  SOURCES
    checkpoint/checkpoint.cc
    checkpoint/locate.cc
    checkpoint/parameter_files.cc
    checkpoint/region.cc
    checkpoint/sorted_table.cc
    checkpoint/version_1.cc
    checkpoint/version_2.cc
    checkpoint/version_2_reader.cc
    checkpoint/version_2_writer.cc
    csv.cc
    file.cc
    npy.cc
    npy_format.cc
    npy_strings.cc
    text.cc
  DEPENDS core
  USES Sluice::csv Sluice::isal Sluice::leveldb Sluice::re2)
