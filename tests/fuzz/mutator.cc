#include "tests/fuzz/mutator.h"

#include <algorithm>
#include <array>
#include <limits>
#include <vector>

#include <absl/strings/str_cat.h>
#include <google/protobuf/reflection.h>

namespace sluice::testing {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;
using google::protobuf::Reflection;

struct Slot {
  const Reflection& reflection() const { return *message->GetReflection(); }

  template <typename T>
  T Get(T (Reflection::*get)(const Message&, const FieldDescriptor*) const) const {
    if (!field->is_repeated()) return (reflection().*get)(*message, field);
    return reflection().GetRepeatedFieldRef<T>(*message, field).Get(index);
  }
  template <typename T>
  void Set(void (Reflection::*set)(Message*, const FieldDescriptor*, T) const,
           const std::type_identity_t<T>& value, bool appends) const {
    if (!field->is_repeated()) {
      (reflection().*set)(message, field, value);
    } else if (appends) {
      reflection().GetMutableRepeatedFieldRef<T>(message, field).Add(value);
    } else {
      reflection().GetMutableRepeatedFieldRef<T>(message, field).Set(index, value);
    }
  }
  Message& inner() const {
    return field->is_repeated() ? *reflection().MutableRepeatedMessage(message, field, index)
                                : *reflection().MutableMessage(message, field);
  }
  void Drop() const {
    if (!field->is_repeated()) {
      reflection().ClearField(message, field);
      return;
    }
    reflection().SwapElements(message, field, index, reflection().FieldSize(*message, field) - 1);
    reflection().RemoveLast(message, field);
  }

  Message* message;
  const FieldDescriptor* field;
  int index;
};

std::vector<Slot> SlotsOf(Message& root) {
  std::vector<Slot> slots;
  for (std::vector<Message*> open = {&root}; !open.empty();) {
    Message* const message = open.back();
    open.pop_back();
    std::vector<const FieldDescriptor*> fields;
    message->GetReflection()->ListFields(*message, &fields);
    // A number that is zero does not count as present.
    if (fields.empty() && message->GetDescriptor()->field_count() > 0) {
      const FieldDescriptor* first = message->GetDescriptor()->field(0);
      if (first->message_type() == nullptr) fields.push_back(first);
    }
    for (const FieldDescriptor* field : fields) {
      const int size =
          field->is_repeated() ? message->GetReflection()->FieldSize(*message, field) : 1;
      for (int index = 0; index < size; ++index) {
        slots.push_back({message, field, index});
        if (field->message_type() != nullptr) open.push_back(&slots.back().inner());
      }
    }
  }
  return slots;
}

}  // namespace

int64_t Mutator::Integer(int64_t old) {
  constexpr std::array kEdges = {8, 16, 20, 30, 31, 31, 32, 40, 62, 63, 63};
  if (OneIn(2)) return Below(8) - 2;
  const uint64_t near = OneIn(3) ? old : uint64_t{1} << kEdges[Below(kEdges.size())];
  return static_cast<int64_t>((OneIn(4) ? -near : near) + Below(3) - 1);
}

double Mutator::Real() {
  using Limits = std::numeric_limits<double>;
  constexpr std::array kOdd = {Limits::quiet_NaN(), Limits::infinity(), 1e38, 1e-30, 0.5};
  if (OneIn(2)) return static_cast<double>(Integer(0));
  return kOdd[Below(kOdd.size())] * (OneIn(2) ? 1 : -1);
}

void Mutator::Text(std::string& text) {
  constexpr const char* kDigits = "0123456789";
  const size_t at = Below(text.size() + 1);
  if (const size_t first = text.find_first_of(kDigits, at); first < text.size() && OneIn(2)) {
    const size_t size = text.find_first_not_of(kDigits, first) - first;
    text.replace(first, size, absl::StrCat(Integer(text[first] - '0')));
    return;
  }
  const size_t begin = text.rfind('\n', at) + 1;
  const size_t end = std::min(text.find('\n', begin), text.size() - 1) + 1;
  const std::string line = text.substr(begin, end - begin);
  if (OneIn(2)) text.erase(begin, line.size());
  if (OneIn(2)) text.insert(text.rfind('\n', Below(text.size() + 1)) + 1, line);
}

void Mutator::Field(Message& message) {
  const std::vector<Slot> slots = SlotsOf(message);
  if (slots.empty()) return;
  const auto draw = [&](const auto& is_wanted) {
    const Slot* slot = &slots[Below(slots.size())];
    for (int tries = 0; tries < 20 && !is_wanted(*slot->field); ++tries) {
      slot = &slots[Below(slots.size())];
    }
    return *slot;
  };
  // Most values are names, and most changes to those end at the first check.
  const bool wants_number = !OneIn(3);
  const Slot slot = draw([&](const FieldDescriptor& field) {
    return !wants_number || field.cpp_type() < FieldDescriptor::CPPTYPE_STRING;
  });
  if (OneIn(10)) {
    slot.Drop();
    return;
  }
  const Slot peer = draw([&](const FieldDescriptor& field) { return &field == slot.field; });
  const bool appends = OneIn(6);
  switch (slot.field->cpp_type()) {
    case FieldDescriptor::CPPTYPE_INT32:
      slot.Set(&Reflection::SetInt32, Integer(slot.Get(&Reflection::GetInt32)), appends);
      break;
    case FieldDescriptor::CPPTYPE_INT64:
      slot.Set(&Reflection::SetInt64, Integer(slot.Get(&Reflection::GetInt64)), appends);
      break;
    case FieldDescriptor::CPPTYPE_UINT32:
      slot.Set(&Reflection::SetUInt32, Integer(slot.Get(&Reflection::GetUInt32)), appends);
      break;
    case FieldDescriptor::CPPTYPE_UINT64:
      slot.Set(&Reflection::SetUInt64, Integer(slot.Get(&Reflection::GetUInt64)), appends);
      break;
    case FieldDescriptor::CPPTYPE_FLOAT:
      slot.Set(&Reflection::SetFloat, static_cast<float>(Real()), appends);
      break;
    case FieldDescriptor::CPPTYPE_DOUBLE:
      slot.Set(&Reflection::SetDouble, Real(), appends);
      break;
    case FieldDescriptor::CPPTYPE_BOOL:
      slot.Set(&Reflection::SetBool, !slot.Get(&Reflection::GetBool), appends);
      break;
    case FieldDescriptor::CPPTYPE_ENUM:
      slot.Set(&Reflection::SetEnumValue, Below(24), appends);
      break;
    case FieldDescriptor::CPPTYPE_STRING: {
      const bool borrows = peer.field == slot.field && OneIn(2);
      std::string text = (borrows ? peer : slot).Get(&Reflection::GetString);
      if (!borrows) Bytes(text);
      slot.Set(&Reflection::SetString, text, appends);
      break;
    }
    case FieldDescriptor::CPPTYPE_MESSAGE:
      if (slot.field->is_repeated() && peer.field == slot.field) {
        Message* const copy = peer.inner().New();
        copy->CopyFrom(peer.inner());
        slot.reflection().AddAllocatedMessage(slot.message, slot.field, copy);
      }
  }
}

}  // namespace sluice::testing
