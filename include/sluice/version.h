// Which Sluice this is.
#pragma once

#include <string>

namespace sluice {

// For people: the release and the instruction set in use, as in "0.1.0 (instruction set: avx2)".
std::string DescribeVersion();

}  // namespace sluice
