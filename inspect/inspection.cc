#include <utility>

#include "core/guard.h"
#include "core/memory/memory_budget.h"
#include "core/words.h"
#include "importers/graph_or_listing.h"
#include "inspect/inspected.h"
#include "inspect/lint/rules.h"
#include "inspect/summary/summary.h"
#include "sluice/inspect.h"

namespace sluice {
namespace internal {
namespace {

absl::StatusOr<Ids> FindTensors(const Outline& outline, const std::vector<std::string>& names,
                                const char* purpose) {
  Ids ids;
  for (const std::string& name : names) {
    const std::optional<int> id = outline.Find(name);
    if (!id || !outline.values[*id].is_defined) {
      return NotFound("the model has no tensor %s to be %s", Quoted(name), purpose);
    }
    ids.push_back(*id);
  }
  return ids;
}

absl::StatusOr<std::shared_ptr<const Inspected>> Examine(GraphOrListing loaded, std::string source,
                                                         const InspectOptions& options) {
  const ScopedMemoryLimit limit(options.load.memory_limit);
  auto model = std::make_shared<Inspected>(Inspected{std::move(source), {}, options, {}});
  if (options.ops == nullptr) model->options.ops = &GlobalOps();
  Outline& outline = model->outline;
  if (auto* listing = std::get_if<Listing>(&loaded)) {
    outline = OutlineOf(std::move(*listing), *model->options.ops);
  } else {
    model->graph = std::get<Graph>(std::move(loaded));
    outline = OutlineOf(model->graph, *model->options.ops);
  }
  SLUICE_ASSIGN_OR_RETURN(const Ids outputs, FindTensors(outline, options.outputs, "an output"));
  outline.outputs.insert(outline.outputs.end(), outputs.begin(), outputs.end());
  if (!options.losses.empty()) {
    SLUICE_ASSIGN_OR_RETURN(outline.losses, FindTensors(outline, options.losses, "the loss"));
    outline.losses_are_guessed = false;
  }
  return model;
}

}  // namespace
}  // namespace internal

absl::StatusOr<Inspection> Inspection::Of(const Graph& graph, const InspectOptions& options) {
  SLUICE_ASSIGN_OR_RETURN(auto model, WithContext(graph.source(), internal::CatchExceptions([&] {
                                                    return internal::Examine(graph, graph.source(),
                                                                             options);
                                                  })));
  return Inspection(std::move(model));
}

absl::StatusOr<Inspection> Inspection::Load(const std::filesystem::path& path,
                                            const InspectOptions& options) {
  return internal::CatchExceptions([&]() -> absl::StatusOr<Inspection> {
    SLUICE_ASSIGN_OR_RETURN(auto loaded, internal::LoadGraphOrListing(path, options.load));
    SLUICE_ASSIGN_OR_RETURN(
        auto model,
        WithContext(path.string(), internal::Examine(std::move(loaded), path.string(), options)));
    return Inspection(std::move(model));
  });
}

Summary Inspection::Summarize() const { return internal::Summarize(*model_); }

std::vector<Finding> Inspection::Lint() const { return internal::Lint(model_->outline); }

std::string Inspection::PrintSummary(const Form& form) const {
  return (form.json ? internal::SummaryToJson : internal::SummaryToText)(*model_, Summarize(),
                                                                         form.full);
}

std::string Inspection::PrintLint(const Form& form) const {
  if (form.json) return internal::LintToJson(model_->outline, Lint());
  return internal::LintToText(model_->outline, model_->source, Lint(), form.full);
}

}  // namespace sluice
