// Kernels of regular expressions. A static form has attrs where the other has inputs.
#include <re2/re2.h>

#include "core/words.h"
#include "kernels/text/map_strings.h"
#include "kernels/text/registration.h"

namespace sluice::internal {
namespace {

class RegexKernel final : public Kernel {
 public:
  explicit RegexKernel(const Attrs& attrs)
      : pattern_(attrs.get<std::string>("pattern"), RE2::Quiet),
        rewrite_(attrs.get<std::string>("rewrite")),
        replaces_all_(attrs.get<bool>("replace_global")) {}

  absl::Status Compute(KernelContext& c) const override {
    if (c.num_inputs() == 1) return Apply(c, pattern_, rewrite_);
    return Apply(c, RE2(c.input(1).scalar<std::string>(), RE2::Quiet),
                 c.input(c.num_inputs() - 1).scalar<std::string>());
  }

 private:
  absl::Status Apply(KernelContext& c, const RE2& pattern, const std::string& rewrite) const {
    if (!pattern.ok())
      return InvalidArgument("pattern %s: %s", Quoted(pattern.pattern()), pattern.error());
    if (OutputType(c, 0) == DType::kBool) {
      return MapStrings<bool>(
          c, [&](const std::string& text) { return RE2::FullMatch(text, pattern); });
    }
    if (std::string problem; !pattern.CheckRewriteString(rewrite, &problem)) {
      return InvalidArgument("rewrite %s: %s", Quoted(rewrite), problem);
    }
    return MapStrings<std::string>(c, [&](std::string text) {
      if (replaces_all_) {
        RE2::GlobalReplace(&text, pattern, rewrite);
      } else {
        RE2::Replace(&text, pattern, rewrite);
      }
      return text;
    });
  }

  RE2 pattern_;
  std::string rewrite_;
  bool replaces_all_;
};

}  // namespace

void RegisterRegexKernels(KernelRegistry& kernels) {
  for (const char* op :
       {"RegexFullMatch", "StaticRegexFullMatch", "RegexReplace", "StaticRegexReplace"}) {
    kernels.Add<RegexKernel>(op);
  }
}

}  // namespace sluice::internal
