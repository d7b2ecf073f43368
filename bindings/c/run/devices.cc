#include "bindings/c/run/devices.h"

#include "bindings/c/values/status.h"
#include "core/words.h"

absl::StatusOr<TF_DeviceList> TF_DeviceList::Of(const sluice::SessionOptions& options) {
  using sluice::internal::DeviceName;
  SLUICE_ASSIGN_OR_RETURN(const auto devices, sluice::ListDevices(options));
  TF_DeviceList list;
  for (const sluice::DeviceInfo& device : devices) {
    SLUICE_ASSIGN_OR_RETURN(const DeviceName given, DeviceName::ParseShort(device.name));
    const DeviceName full = DeviceName::Local(given.parts[DeviceName::kType],
                                              std::stoi(given.parts[DeviceName::kIndex]));
    list.entries.push_back({full, full.ToNewString(), device.memory_bytes});
  }
  return list;
}

absl::StatusOr<const TF_DeviceList::Entry*> TF_DeviceList::Find(absl::string_view name) const {
  SLUICE_ASSIGN_OR_RETURN(const auto wanted, sluice::internal::DeviceName::ParseShort(name));
  for (const Entry& entry : entries) {
    if (wanted.Admits(entry.parts)) return &entry;
  }
  return sluice::InvalidArgument("there is no device %s", sluice::internal::Quoted(name));
}

namespace sluice::c_api {
namespace {

const TF_DeviceList::Entry* EntryAt(const TF_DeviceList* list, int index, TF_Status* status) {
  const bool exists = list != nullptr && index >= 0 && index < std::ssize(list->entries);
  status->Set(exists ? absl::OkStatus() : InvalidArgument("the list has no device %d", index));
  return exists ? &list->entries[index] : nullptr;
}

}  // namespace

extern "C" {

void TF_DeleteDeviceList(TF_DeviceList* list) { delete list; }

int TF_DeviceListCount(const TF_DeviceList* list) { return static_cast<int>(list->entries.size()); }

const char* TF_DeviceListName(const TF_DeviceList* list, int index, TF_Status* status) {
  const auto* const entry = EntryAt(list, index, status);
  return entry != nullptr ? entry->name.c_str() : nullptr;
}

const char* TF_DeviceListType(const TF_DeviceList* list, int index, TF_Status* status) {
  const auto* const entry = EntryAt(list, index, status);
  return entry != nullptr ? entry->parts.parts[internal::DeviceName::kType].c_str() : nullptr;
}

int64_t TF_DeviceListMemoryBytes(const TF_DeviceList* list, int index, TF_Status* status) {
  const auto* const entry = EntryAt(list, index, status);
  return entry != nullptr ? entry->memory_bytes : -1;
}

// It tells a device from one that has been restarted, which none is. It is never 0.
uint64_t TF_DeviceListIncarnation(const TF_DeviceList* list, int index, TF_Status* status) {
  return EntryAt(list, index, status) != nullptr ? index + 1 : 0;
}

}  // extern "C"
}  // namespace sluice::c_api
