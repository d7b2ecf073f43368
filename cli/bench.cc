#include <algorithm>
#include <iostream>
#include <random>

#include "cli/commands.h"
#include "cli/interruption.h"
#include "cli/job.h"
#include "cli/outputs.h"
#include "core/words.h"
#include "inspect/timing/profile.h"

namespace sluice::internal::cli {
namespace {

// Floats are random, and the rest zeros, which are valid as indices too.
absl::StatusOr<Tensor> MakeUp(const Node& placeholder, int64_t batch) {
  const auto dtype = placeholder.attrs.get<DType>("dtype");
  Dims dims = placeholder.attrs.get<PartialShape>("shape").dims();
  if (!dims.empty() && dims.front() == kUnknownDim) dims.front() = batch;
  std::ranges::replace(dims, kUnknownDim, 1);
  std::cerr << absl::StrFormat("feeding %s a made-up %s%s\n", Quoted(placeholder.name), dtype,
                               Shape(dims));
  if (!IsFloating(dtype)) return Tensor::Zeros(dtype, Shape(dims));
  SLUICE_ASSIGN_OR_RETURN(Tensor values, Tensor::Allocate(DType::kFloat, Shape(dims)));
  std::minstd_rand random;  // Each benchmark gets the same.
  for (float& value : values.mutable_values<float>())
    value = std::uniform_real_distribution<float>()(random);
  return values.Cast(dtype);
}

absl::Status FeedWhatIsMissing(Job& job, int64_t batch) {
  const Graph& graph = job.graph();
  std::vector<int> roots;
  for (const auto* names : {&job.fetches(), &job.targets()}) {
    for (const std::string& name : *names) {
      if (const std::optional<int> node = graph.IndexOf(TensorName::Parse(name).node))
        roots.push_back(*node);
    }
  }
  std::vector<Endpoint> fed;
  for (const std::string& name : job.feeds().names) {
    const TensorName tensor = TensorName::Parse(name);
    if (const std::optional<int> node = graph.IndexOf(tensor.node))
      fed.push_back({*node, tensor.index});
  }
  SLUICE_ASSIGN_OR_RETURN(const std::vector<LinkedNode> needed, Prune(graph, roots, fed));
  for (const LinkedNode& linked : needed) {
    const Node& node = graph.nodes()[linked.index];
    if (node.op != "Placeholder") continue;
    job.feeds().names.push_back(node.name);
    SLUICE_ASSIGN_OR_RETURN(job.feeds().values.emplace_back(),
                            WithContext(DescribeNode(node.name, node.op), MakeUp(node, batch)));
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status Bench(const BenchOptions& options) {
  RunOptions flags = options.run;
  if (flags.fetches.empty() && flags.targets.empty() && flags.signature.empty())
    flags.signature = "serving_default";
  SLUICE_ASSIGN_OR_RETURN(Job job, Job::Open(flags));
  const Interruption interruption([&job] { job.Cancel(); });
  if (job.has_other_tasks() && flags.steps.value_or(0) == 0) {
    return InvalidArgument("all ranks must take the same number of steps, so give --steps");
  }
  SLUICE_RETURN_IF_ERROR(WithContext(flags.model.path, FeedWhatIsMissing(job, options.batch)));
  SLUICE_ASSIGN_OR_RETURN(const std::vector<const CompiledRun*> inits, job.CompileInitializers());
  SLUICE_ASSIGN_OR_RETURN(const CompiledRun* const run, job.Compile(job.fetches(), job.targets()));
  if (run == nullptr) return InvalidArgument("%s: the signature has no outputs", flags.model.path);

  SLUICE_RETURN_IF_ERROR(job.Initialize(inits));
  SLUICE_ASSIGN_OR_RETURN(const Profile profile,
                          MeasureProfile(*run, job.feeds().values, flags.steps.value_or(0),
                                         [&] { return job.CheckMayGoOn(); }));
  if (job.speaks())
    std::cout << (options.json ? profile.ToJson() : profile.ToText(options.most_rows));
  SLUICE_ASSIGN_OR_RETURN(const std::vector<Tensor> fetched, job.Run(run));
  const absl::Status saved = flags.save.empty() ? absl::OkStatus() : job.Save(flags.save);
  return BothErrors(saved, job.WriteFiles(fetched));
}

}  // namespace sluice::internal::cli
