// The summaries of TensorFlow 2, which the graph itself writes. They go into the session's logdir,
// whatever folder the graph names.
#include <absl/strings/match.h>

#include "kernels/kernel_kit.h"
#include "kernels/state/handle_kernel.h"
#include "kernels/summary/event_file.h"
#include "kernels/summary/registration.h"
#include "kernels/summary/values.h"

namespace sluice::internal {
namespace {

// The last part of the graph's folder, such as "train", tells its writers apart.
std::string RunNamedBy(const std::string& folder) {
  constexpr size_t kLongestName = 128;
  const std::filesystem::path path = (std::filesystem::path(folder) / "").lexically_normal();
  const std::string name = path.parent_path().filename().string();
  const bool is_usable =
      name != "." && name != ".." && name.size() <= kLongestName && !absl::StrContains(name, '\0');
  return is_usable ? name : "";
}

class GraphWriter final : public Resource {
 public:
  explicit GraphWriter(std::shared_ptr<LogFolder> folder) : folder_(std::move(folder)) {}

  static absl::StatusOr<GraphWriter*> In(const Tensor& handle) {
    if (auto* const writer = dynamic_cast<GraphWriter*>(ResourceOf(handle))) return writer;
    return InvalidArgument("its input is not the handle of a summary writer");
  }

  void SetRun(std::string run) {
    const std::scoped_lock lock(mutex_);
    run_ = std::move(run);
  }
  // Null if there is no logdir.
  absl::StatusOr<std::shared_ptr<EventFile>> file() {
    const std::scoped_lock lock(mutex_);
    return folder_->FileOf(run_);
  }

 private:
  const std::shared_ptr<LogFolder> folder_;
  std::mutex mutex_;
  std::string run_;
};

absl::StatusOr<std::unique_ptr<Kernel>> DeclareWriter(const KernelSetup& setup) {
  VariableStore& store = setup.variables;
  return MakeHandleKernel(
      store.FindOrCreate<GraphWriter>(setup.node_name, setup.attrs, LogFolder::Of(store)));
}

absl::Status NameRun(KernelContext& c) {
  SLUICE_ASSIGN_OR_RETURN(GraphWriter* const writer, GraphWriter::In(c.input(0)));
  writer->SetRun(RunNamedBy(c.input(1).scalar<std::string>()));
  return absl::OkStatus();
}

// The inputs are the writer, mostly the step, and what is to be written.
template <absl::Status (*kFill)(const KernelContext&, proto::Event&)>
absl::Status WriteEvent(KernelContext& c) {
  SLUICE_ASSIGN_OR_RETURN(GraphWriter* const writer, GraphWriter::In(c.input(0)));
  SLUICE_ASSIGN_OR_RETURN(const std::shared_ptr<EventFile> file, writer->file());
  if (file == nullptr) return absl::OkStatus();
  proto::Event event;
  event.set_step(c.input(1).scalar<int64_t>());
  SLUICE_RETURN_IF_ERROR(kFill(c, event));
  return file->Write(std::move(event));
}

absl::Status WithTensor(const KernelContext& c, proto::Event& event) {
  return AddTensor(c.input(3).scalar<std::string>(), c.input(2), c.input(4).scalar<std::string>(),
                   *event.mutable_summary());
}

absl::Status WithScalar(const KernelContext& c, proto::Event& event) {
  return AddScalars(c.input(2), c.input(3), *event.mutable_summary());
}

absl::Status WithHistogram(const KernelContext& c, proto::Event& event) {
  return AddHistogram(c.input(2).scalar<std::string>(), c.input(3), *event.mutable_summary());
}

absl::Status WithImages(const KernelContext& c, proto::Event& event) {
  return AddImages(c.input(2).scalar<std::string>(), c.input(3),
                   {AttrOf<int64_t>(c, "max_images"), c.input(4)}, *event.mutable_summary());
}

absl::Status WithSummaries(const KernelContext& c, proto::Event& event) {
  return AddSerialized(c.input(2), *event.mutable_summary());
}

absl::Status WithGraph(const KernelContext& c, proto::Event& event) {
  event.set_graph_def(c.input(2).scalar<std::string>());
  return absl::OkStatus();
}

absl::Status AsGiven(const KernelContext& c, proto::Event& event) {
  if (event.ParseFromString(c.input(1).scalar<std::string>())) return absl::OkStatus();
  return InvalidArgument("its input is no serialised event");
}

}  // namespace

void RegisterSummaryWriterKernels(KernelRegistry& kernels) {
  kernels.Add("SummaryWriter", {}, DeclareWriter);
  kernels.Add("CreateSummaryFileWriter", NameRun);
  kernels.Add("WriteSummary", WriteEvent<WithTensor>);
  kernels.Add("WriteScalarSummary", WriteEvent<WithScalar>);
  kernels.Add("WriteHistogramSummary", WriteEvent<WithHistogram>);
  kernels.Add("WriteImageSummary", WriteEvent<WithImages>);
  kernels.Add("WriteRawProtoSummary", WriteEvent<WithSummaries>);
  kernels.Add("WriteGraphSummary", WriteEvent<WithGraph>);
  kernels.Add("ImportEvent", WriteEvent<AsGiven>);
  // Nothing is held back, so these two have only their input to check.
  for (const char* op : {"FlushSummaryWriter", "CloseSummaryWriter"}) {
    kernels.Add(op, [](KernelContext& c) { return GraphWriter::In(c.input(0)).status(); });
  }
  kernels.Add("Timestamp", [](KernelContext& c) {
    return SetOutput(c, 0, Tensor::Scalar(SecondsSinceEpoch()));
  });
}

}  // namespace sluice::internal
