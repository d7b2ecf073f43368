#include "kernels/data/files.h"

#include <glob.h>

#include <absl/cleanup/cleanup.h>

#include "kernels/data/registration.h"
#include "kernels/kernel_kit.h"
#include "kernels/text/tables/table_file.h"

namespace sluice::internal {
namespace {

absl::Status GiveFile(KernelContext& c, const ReadableFiles& readable) {
  SLUICE_ASSIGN_OR_RETURN(Tensor* const contents, c.AllocateOutput(0));
  SLUICE_ASSIGN_OR_RETURN(*MutableElements<std::string>(*contents),
                          ReadWholeFile(readable, c.input(0).scalar<std::string>()));
  return absl::OkStatus();
}

absl::Status GiveMatches(KernelContext& c, const ReadableFiles& readable) {
  SLUICE_ASSIGN_OR_RETURN(const std::vector<std::string> paths,
                          FilesMatching(readable, c.input(0).values<std::string>()));
  return SetOutput(c, 0, Tensor::Vector<std::string>(paths));
}

}  // namespace

absl::StatusOr<RecordFile> OpenRecords(const ReadableFiles& readable, const std::string& path,
                                       const RecordFormat& format, const RecordPlace& place) {
  SLUICE_RETURN_IF_ERROR(readable.Check(path));
  return RecordFile::Open(path, format, place);
}

absl::StatusOr<std::string> ReadWholeFile(const ReadableFiles& readable, const std::string& path) {
  SLUICE_ASSIGN_OR_RETURN(RecordFile file,
                          OpenRecords(readable, path, {.kind = RecordFormat::kWholeFile}));
  std::string contents;
  SLUICE_RETURN_IF_ERROR(file.Next(contents));
  return contents;
}

absl::StatusOr<std::vector<std::string>> FilesMatching(const ReadableFiles& readable,
                                                       absl::Span<const std::string> patterns) {
  std::vector<std::string> paths;
  for (const std::string& pattern : patterns) {
    glob_t found = {};
    const absl::Cleanup release = [&] { globfree(&found); };
    // NOLINTNEXTLINE(concurrency-mt-unsafe): it is safe unless it expands a tilde.
    if (glob(pattern.c_str(), GLOB_NOSORT, nullptr, &found) == GLOB_NOSPACE) {
      return NotEnoughMemoryFor("the names of the files");
    }
    for (const char* path : absl::MakeSpan(found.gl_pathv, found.gl_pathc)) {
      SLUICE_RETURN_IF_ERROR(readable.Check(path));
      paths.emplace_back(path);
    }
  }
  std::ranges::sort(paths);
  return paths;
}

void RegisterFileKernels(KernelRegistry& kernels) {
  kernels.Add("ReadFile", {}, ReadingFiles(GiveFile));
  kernels.Add("MatchingFiles", {}, ReadingFiles(GiveMatches));
}

}  // namespace sluice::internal
