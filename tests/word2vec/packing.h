// Packed files for tests.
#pragma once

#include <archive.h>
#include <archive_entry.h>

#include <string>
#include <utility>
#include <vector>

namespace sluice::testing {

using Members = std::vector<std::pair<std::string, std::string>>;  // Each one's path and content.

// `format` and `filter` are libarchive's names. The format "raw" has one member, and no path.
inline std::string Packed(const Members& members, const char* format,
                          const char* filter = nullptr) {
  std::string packed(1 << 20, '\0');
  size_t size = 0;
  archive* const writer = archive_write_new();
  archive_write_set_format_by_name(writer, format);
  if (filter != nullptr) archive_write_add_filter_by_name(writer, filter);
  archive_write_set_bytes_in_last_block(writer, 1);
  archive_write_open_memory(writer, packed.data(), packed.size(), &size);
  for (const auto& [path, content] : members) {
    archive_entry* const entry = archive_entry_new();
    archive_entry_set_pathname(entry, path.c_str());
    archive_entry_set_filetype(entry, AE_IFREG);
    archive_entry_set_size(entry, std::ssize(content));
    archive_write_header(writer, entry);
    archive_write_data(writer, content.data(), content.size());
    archive_entry_free(entry);
  }
  archive_write_free(writer);
  packed.resize(size);
  return packed;
}

inline std::string Compressed(const std::string& content, const char* filter) {
  return Packed({{"", content}}, "raw", filter);
}
inline std::string Gzipped(const std::string& content) { return Compressed(content, "gzip"); }
inline std::string Zipped(const Members& members) { return Packed(members, "zip"); }

}  // namespace sluice::testing
