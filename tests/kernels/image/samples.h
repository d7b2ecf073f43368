// Files of the formats that no op writes.
#pragma once

#include <string>

namespace sluice::testing {

inline std::string LittleEndian(uint32_t value, int bytes) {
  std::string text;
  for (int i = 0; i < bytes; ++i, value >>= 8U) text += static_cast<char>(value & 0xFFU);
  return text;
}

// Its pixels are (1, 2, 3) above (4, 5, 6), whatever its header says.
inline std::string BmpFile(uint32_t width = 1, uint32_t height = 2) {
  return "BM" + std::string(8, '\0') + LittleEndian(54, 4) + LittleEndian(40, 4) +
         LittleEndian(width, 4) + LittleEndian(height, 4) + LittleEndian(1, 2) +
         LittleEndian(24, 2) + std::string(24, '\0') + std::string("\6\5\4\0\3\2\1\0", 8);
}

// Two frames of two pixels. The first is (1, 2, 3) and (4, 5, 6), and the second has the latter
// and then a clear one.
inline std::string GifFile(uint32_t width = 2, uint32_t height = 1) {
  const std::string size = LittleEndian(width, 2) + LittleEndian(height, 2);
  const auto frame = [&](char first, char second) {
    return "," + std::string(4, '\0') + size +
           std::string{0, 7, 5, '\x80', first, '\x80', second, '\x81', 0};
  };
  const std::string first_color_is_clear("\x21\xF9\4\1\0\0\0\0", 8);
  return "GIF89a" + size + std::string("\x80\0\0\1\2\3\4\5\6", 9) + frame(0, 1) +
         first_color_is_clear + frame(1, 0) + ";";
}

}  // namespace sluice::testing
