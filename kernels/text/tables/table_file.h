// Reading a table's keys and values from a text file, such as a vocabulary.
#pragma once

#include <string>

#include "core/state/readable_files.h"
#include "kernels/text/tables/lookup_table.h"

namespace sluice::internal {

// Makes a kernel of a function that needs to know which files the graph may read.
using ComputeWithFiles = absl::Status (*)(KernelContext&, const ReadableFiles&);
KernelFactory ReadingFiles(ComputeWithFiles action);

// `attrs` are those of InitializeTableFromTextFile.
absl::StatusOr<LookupTable::Pairs> ReadTableFile(const std::string& path,
                                                 const ReadableFiles& readable, const Attrs& attrs,
                                                 const LookupTable::Declaration& table);

}  // namespace sluice::internal
