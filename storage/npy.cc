#include "sluice/npy.h"

#include "sluice/file.h"
#include "sluice/status.h"
#include "storage/npy_format.h"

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
  file.Write({static_cast<const char*>(tensor.data()), tensor.byte_size()});
  return std::move(file).Commit();
}

}  // namespace sluice
