#include "sluice/npy.h"

#include "sluice/file.h"
#include "sluice/status.h"
#include "storage/npy_format.h"
#include "storage/npy_strings.h"

namespace sluice {

absl::StatusOr<Tensor> LoadNpy(const std::filesystem::path& path) {
  SLUICE_ASSIGN_OR_RETURN(const std::string bytes, ReadFile(path));
  return WithContext(path.string(), internal::ParseNpy(bytes));
}

absl::Status SaveNpy(const Tensor& tensor, const std::filesystem::path& path) {
  SLUICE_ASSIGN_OR_RETURN(const std::string header,
                          WithContext(path.string(), internal::NpyHeader(tensor)));
  SLUICE_ASSIGN_OR_RETURN(FileWriter file, FileWriter::Open(path));
  file.Write(header);
  if (tensor.dtype() == DType::kString) {
    SLUICE_ASSIGN_OR_RETURN(
        const std::string padded,
        WithContext(path.string(), internal::NpyStrings::For(tensor).Encode(tensor)));
    file.Write(padded);
  } else {
    file.Write({static_cast<const char*>(tensor.data()), tensor.byte_size()});
  }
  return std::move(file).Commit();
}

}  // namespace sluice
