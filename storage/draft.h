// A file that is being written, and that does not outlive its writer unless it is published.
#pragma once

#include <filesystem>

#include "storage/descriptor.h"

namespace sluice::internal {

// A draft has no name, so a kill leaves nothing. It needs one for a moment before it is renamed,
// and from the start on file systems such as NFS. If a kill leaves that behind, the next process
// that writes into the folder removes it.
//
// Failures are reported through errno.
class Draft {
 public:
  // Check is_open().
  explicit Draft(std::filesystem::path destination);
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  ~Draft();

  bool is_open() const { return file_.is_open(); }
  int descriptor() const { return file_.number(); }

  // Puts it on the disk, in the place of whatever is at its destination.
  bool Publish();

 private:
  std::filesystem::path destination_;
  std::filesystem::path name_;  // Empty while it has none.
  Descriptor file_;             // Locked, which tells other processes that its writer is alive.
};

}  // namespace sluice::internal
