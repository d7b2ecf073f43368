#include "word2vec/text/input.h"

#include <zip.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <iostream>
#include <memory>

#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>

#include "sluice/status.h"

namespace sluice::word2vec {
namespace {

namespace fs = std::filesystem;
using Reader = absl::FunctionRef<absl::Status(const std::string&, NextBytes)>;

constexpr unsigned kBlockSize = 1 << 18;

// What an archiver or a desktop adds to a folder.
bool IsClutter(const fs::path& relative) {
  return std::ranges::any_of(relative, [](const fs::path& part) {
    return (part.string().starts_with('.') && part != "." && part != "..") || part == "__MACOSX";
  });
}

std::string StartOf(const fs::path& path) {
  std::string start(10, '\0');
  start.resize(
      std::ifstream(path, std::ios::binary).read(start.data(), std::ssize(start)).gcount());
  return start;
}

absl::Status RefuseOtherArchives(absl::string_view start) {
  static constexpr std::array<std::pair<absl::string_view, const char*>, 4> kKinds = {
      {{"\xFD"
        "7zXZ",
        "xz"},
       {"7z\xBC\xAF", "7z"},
       {"\x28\xB5\x2F\xFD", "zstd"},
       {"Rar!\x1A", "rar"}}};
  const char* kind =
      absl::StartsWith(start, "BZh") && absl::EndsWith(start, "1AY&SY") ? "bzip2" : nullptr;
  for (const auto& [magic, name] : kKinds) {
    if (absl::StartsWith(start, magic)) kind = name;
  }
  if (kind == nullptr) return absl::OkStatus();
  return Unimplemented("it is packed with %s. Unpack it, or pipe it to the name -.", kind);
}

absl::Status ReadStream(const std::string& name, const fs::path& path, bool is_gzipped,
                        Reader read) {
  std::ifstream file(path, std::ios::binary);
  if (!file) return absl::ErrnoToStatus(errno, "cannot open it");
  std::string block(kBlockSize, '\0');
  const auto next = [&]() -> absl::StatusOr<absl::string_view> {
    if (file.read(block.data(), kBlockSize).bad())
      return absl::ErrnoToStatus(errno, "cannot read it");
    return absl::string_view(block.data(), file.gcount());
  };
  if (!is_gzipped) return read(name, next);
  GzipReader gzip(next);
  return read(name, [&] { return gzip.Next(); });
}

absl::Status ReadZipMember(zip_t* archive, zip_uint64_t index, const std::string& name,
                           Reader read) {
  const std::unique_ptr<zip_file_t, decltype(&zip_fclose)> member(
      zip_fopen_index(archive, index, 0), zip_fclose);
  if (member == nullptr) return InvalidArgument("it cannot be unpacked: %s", zip_strerror(archive));
  std::string block(kBlockSize, '\0');
  return read(name, [&]() -> absl::StatusOr<absl::string_view> {
    const zip_int64_t size = zip_fread(member.get(), block.data(), kBlockSize);
    if (size < 0)
      return InvalidArgument("it cannot be unpacked: %s", zip_file_strerror(member.get()));
    return absl::string_view(block.data(), size);
  });
}

absl::Status ReadZip(const std::string& name, const fs::path& path, Reader read) {
  const std::unique_ptr<zip_t, decltype(&zip_discard)> archive(
      zip_open(path.c_str(), ZIP_RDONLY, nullptr), zip_discard);
  if (archive == nullptr)
    return absl::DataLossError("it is a zip archive, but cut short or damaged");
  for (zip_int64_t index = 0; index < zip_get_num_entries(archive.get(), 0); ++index) {
    const std::string member =
        absl::StrCat(absl::NullSafeStringView(zip_get_name(archive.get(), index, 0)));
    if (member.ends_with('/') || IsClutter(member)) continue;
    SLUICE_RETURN_IF_ERROR(WithContext(
        member, ReadZipMember(archive.get(), index, absl::StrCat(name, ": ", member), read)));
  }
  return absl::OkStatus();
}

absl::StatusOr<ScratchFile> CopyOf(std::istream& stream) {
  SLUICE_ASSIGN_OR_RETURN(ScratchFile copy, ScratchFile::Create());
  std::string block(kBlockSize, '\0');
  while (stream.read(block.data(), kBlockSize).gcount() > 0) {
    SLUICE_RETURN_IF_ERROR(copy.Append({block.data(), static_cast<size_t>(stream.gcount())}));
  }
  if (!stream.eof()) return absl::ErrnoToStatus(errno, "cannot read it");
  return copy;
}

}  // namespace

absl::StatusOr<Input> Input::Open(const std::vector<fs::path>& paths) {
  Input input;
  for (const fs::path& path : paths)
    SLUICE_RETURN_IF_ERROR(WithContext(path.string(), input.Add(path)));
  return input;
}

absl::Status Input::Add(const fs::path& path) {
  std::error_code error;
  if (path == "-" || fs::is_other(path, error)) {
    std::ifstream pipe;
    if (path != "-") pipe.open(path, std::ios::binary);
    SLUICE_ASSIGN_OR_RETURN(ScratchFile copy, CopyOf(path == "-" ? std::cin : pipe));
    files_.push_back({path == "-" ? "standard input" : path.string(), copy.path()});
    copies_.push_back(std::move(copy));
    return absl::OkStatus();
  }
  if (!fs::is_directory(path, error)) {
    files_.push_back({path.string(), path});
    return error ? absl::ErrnoToStatus(error.value(), "cannot open it") : absl::OkStatus();
  }
  const auto first = std::ssize(files_);
  for (fs::recursive_directory_iterator entry(path, fs::directory_options::follow_directory_symlink,
                                              error);
       !error && entry != end(entry); entry.increment(error)) {
    if (IsClutter(entry->path().lexically_relative(path))) {
      entry.disable_recursion_pending();
    } else if (entry->is_regular_file()) {
      files_.push_back({entry->path().string(), entry->path()});
    } else if (std::error_code absent; !entry->exists(absent)) {
      return NotFound("%s is a link to nothing", entry->path().string());
    }
  }
  std::ranges::sort(files_.begin() + first, files_.end(), {}, &File::name);
  return error ? absl::ErrnoToStatus(error.value(), "cannot list it") : absl::OkStatus();
}

absl::Status Input::ForEachFile(Reader read) const {
  for (const auto& [name, path] : files_) {
    const std::string start = StartOf(path);
    SLUICE_RETURN_IF_ERROR(WithContext(name, RefuseOtherArchives(start)));
    const bool is_zip = absl::StartsWith(start, "PK\3\4") || absl::StartsWith(start, "PK\5\6");
    const bool is_gzipped = absl::StartsWith(start, "\x1F\x8B");
    SLUICE_RETURN_IF_ERROR(WithContext(
        name, is_zip ? ReadZip(name, path, read) : ReadStream(name, path, is_gzipped, read)));
  }
  return absl::OkStatus();
}

bool Input::Includes(const fs::path& file) const {
  std::error_code absent;
  return std::ranges::any_of(
      files_, [&](const File& own) { return fs::equivalent(own.path, file, absent); });
}

absl::StatusOr<std::string> ReadUnpacked(const fs::path& path) {
  SLUICE_ASSIGN_OR_RETURN(const Input input, Input::Open({path}));
  std::string content;
  int count = 0;
  SLUICE_RETURN_IF_ERROR(
      input.ForEachFile([&](const std::string& /*name*/, NextBytes next) -> absl::Status {
        if (++count > 1)
          return InvalidArgument("it is the second of several files, and one is wanted");
        while (true) {
          SLUICE_ASSIGN_OR_RETURN(const absl::string_view bytes, next());
          if (bytes.empty()) return absl::OkStatus();
          content.append(bytes.data(), bytes.size());
        }
      }));
  return content;
}

}  // namespace sluice::word2vec
