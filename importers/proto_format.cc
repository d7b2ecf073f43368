#include "importers/proto_format.h"

#include <algorithm>
#include <climits>
#include <memory>

#include <absl/strings/ascii.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/strip.h>
#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/io/tokenizer.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>
#include <google/protobuf/stubs/logging.h>
#include <google/protobuf/text_format.h>

#include "sluice/file.h"
#include "sluice/status.h"
#include "sluice/text.h"

namespace sluice::internal {
namespace {

namespace protobuf = google::protobuf;

// The text parser recurses, and by default without a limit.
constexpr int kMaxNesting = 100;

class FirstError final : public protobuf::io::ErrorCollector {
 public:
  void AddError(int line, protobuf::io::ColumnNumber column, const std::string& message) override {
    if (!text_.empty()) return;
    text_ = absl::StrFormat("line %d, column %d: %s", line + 1, column + 1, message);
  }

  const std::string& text() const { return text_; }

 private:
  std::string text_;
};

// Python writes an Any as "[type.googleapis.com/tensorflow.AssetFileDef] { ... }".
class OwnTypeFinder final : public protobuf::TextFormat::Finder {
 public:
  const protobuf::Descriptor* FindAnyType(const protobuf::Message& /*any*/,
                                          const std::string& /*prefix*/,
                                          const std::string& name) const override {
    return protobuf::DescriptorPool::generated_pool()->FindMessageTypeByName(
        absl::StrCat("sluice.proto.", absl::StripPrefix(name, "tensorflow.")));
  }
};

GraphFormat FormatFor(const std::filesystem::path& path) {
  const std::string extension = absl::AsciiStrToLower(path.extension().string());
  const bool is_text = extension == ".pbtxt" || extension == ".txtpb" || extension == ".txt";
  return is_text ? GraphFormat::kText : GraphFormat::kBinary;
}

}  // namespace

bool IsControl(char c) { return absl::ascii_iscntrl(c) && !absl::ascii_isspace(c); }

// The tags and lengths of a binary message bring control characters within its first bytes.
bool LooksLikeText(absl::string_view content) {
  constexpr size_t kSample = 4096;
  return FindByteOrderMark(content).has_value() ||
         std::ranges::none_of(content.substr(0, kSample), IsControl);
}

absl::Status ParseText(const std::string& text, protobuf::Message& message) {
  FirstError error;
  const OwnTypeFinder finder;
  protobuf::TextFormat::Parser parser;
  parser.SetFinder(&finder);
  parser.RecordErrorsTo(&error);
  parser.SetRecursionLimit(kMaxNesting);
  if (parser.ParseFromString(text, &message)) return absl::OkStatus();
  return InvalidArgument("it is not a whole %s in text form: %s", message.GetDescriptor()->name(),
                         error.text());
}

bool ParseBinary(absl::string_view content, protobuf::Message& message) {
  const protobuf::LogSilencer silence;  // It would log the strings that are not UTF-8.
  return content.size() <= INT_MAX &&
         message.ParseFromArray(content.data(), static_cast<int>(content.size()));
}

absl::StatusOr<std::string> SerializeMessage(const protobuf::Message& message, GraphFormat format) {
  if (message.ByteSizeLong() > INT_MAX) {
    return InvalidArgument("it would be past protobuf's limit of 2 GiB");
  }
  std::string content;
  if (format == GraphFormat::kText) {
    if (HasUnknownFields(message)) {
      return InvalidArgument(
          "the model has fields that Sluice does not know, which text cannot hold. Write binary, "
          "which keeps them.");
    }
    protobuf::TextFormat::PrintToString(message, &content);
    return content;
  }
  {
    protobuf::io::StringOutputStream sink(&content);
    protobuf::io::CodedOutputStream out(&sink);
    out.SetSerializationDeterministic(true);  // Maps are otherwise in another order each time.
    message.SerializeToCodedStream(&out);
  }
  return content;
}

bool HasUnknownFields(const protobuf::Message& message) {
  const std::unique_ptr<protobuf::Message> known(message.New());
  known->CopyFrom(message);
  known->DiscardUnknownFields();
  return known->ByteSizeLong() < message.ByteSizeLong();
}

absl::Status SaveMessage(const protobuf::Message& message, const std::filesystem::path& path) {
  SLUICE_ASSIGN_OR_RETURN(const std::string content,
                          WithContext(path.string(), SerializeMessage(message, FormatFor(path))));
  return WriteFile(path, content);
}

}  // namespace sluice::internal
