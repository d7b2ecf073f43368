// TF_TString. A client may free or grow one inline, so large ones come from malloc.
#include <algorithm>
#include <bit>
#include <cstdlib>
#include <cstring>

#include "tensorflow/c/tf_tstring.h"

static_assert(std::endian::native == std::endian::little && sizeof(TF_TString) == 24);

namespace {

constexpr size_t kSmallCapacity = sizeof(TF_TString{}.u.smll.str) - 1;
constexpr int kTypeBits = 2;

size_t SizeField(size_t size, TF_TString_Type type) {
  return (size << kTypeBits) | static_cast<size_t>(type);
}

}  // namespace

void TF_StringInit(TF_TString* string) { std::memset(string, 0, sizeof(*string)); }

void TF_StringDealloc(TF_TString* string) {
  if (TF_StringGetType(string) != TF_TSTR_LARGE) return;
  std::free(string->u.large.ptr);
  TF_StringInit(string);
}

void TF_StringCopy(TF_TString* string, const char* bytes, size_t size) {
  // The bytes may be the string's own.
  TF_TString copy;
  TF_StringInit(&copy);
  char* room = copy.u.smll.str;
  if (size <= kSmallCapacity) {
    copy.u.smll.size = static_cast<uint8_t>(SizeField(size, TF_TSTR_SMALL));
  } else {
    const size_t capacity = size | 15U;  // With the terminating zero, a multiple of 16.
    room = static_cast<char*>(std::malloc(capacity + 1));
    copy.u.large = {SizeField(size, TF_TSTR_LARGE), capacity, room};
  }
  *std::copy_n(bytes, size, room) = '\0';
  TF_StringDealloc(string);
  *string = copy;
}

void TF_StringAssignView(TF_TString* string, const char* bytes, size_t size) {
  TF_StringDealloc(string);
  string->u.view = {SizeField(size, TF_TSTR_VIEW), bytes};
}

TF_TString_Type TF_StringGetType(const TF_TString* string) {
  return static_cast<TF_TString_Type>(string->u.smll.size % (1 << kTypeBits));
}

const char* TF_StringGetDataPointer(const TF_TString* string) {
  switch (TF_StringGetType(string)) {
    case TF_TSTR_LARGE:
      return string->u.large.ptr;
    case TF_TSTR_OFFSET:
      return reinterpret_cast<const char*>(string) + string->u.offset.offset;
    case TF_TSTR_VIEW:
      return string->u.view.ptr;
    case TF_TSTR_SMALL:
      break;
  }
  return string->u.smll.str;
}

size_t TF_StringGetSize(const TF_TString* string) {
  const TF_TString_Type type = TF_StringGetType(string);
  if (type == TF_TSTR_SMALL) return string->u.smll.size >> kTypeBits;
  return (type == TF_TSTR_OFFSET ? string->u.offset.size : string->u.large.size) >> kTypeBits;
}

size_t TF_StringGetCapacity(const TF_TString* string) {
  const TF_TString_Type type = TF_StringGetType(string);
  if (type == TF_TSTR_SMALL) return kSmallCapacity;
  return type == TF_TSTR_LARGE ? string->u.large.cap : 0;
}
