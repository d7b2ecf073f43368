#include "core/graph/graph_access.h"
#include "core/guard.h"
#include "core/wire/graph_def.h"
#include "kernels/summary/event_file.h"
#include "kernels/summary/values.h"
#include "placer/devices/device_name.h"
#include "session/session_access.h"
#include "session/session_state.h"
#include "sluice/summary.h"

namespace sluice {
namespace {

absl::Status WriteValues(internal::EventFile& file, int64_t step,
                         absl::FunctionRef<absl::Status(proto::Summary&)> add) {
  return internal::CatchExceptions([&] {
    proto::Summary summary;
    SLUICE_RETURN_IF_ERROR(add(summary));
    return file.Write(std::move(summary), step);
  });
}

// TensorBoard shows no elements, and a frozen model's could be more than an event can hold.
Graph WithoutLargeConstants(Graph graph) {
  constexpr size_t kMostBytes = 1024;
  for (int id = 0; id < std::ssize(graph.nodes()); ++id) {
    Attrs& attrs = internal::GraphAccess::NodeToChange(graph, id).attrs;
    const auto* const value = attrs.get_if<Tensor>("value");
    if (value != nullptr && value->byte_size() > kMostBytes) attrs.Set("value", value->ToString(8));
  }
  return graph;
}

}  // namespace

absl::StatusOr<SummaryWriter> SummaryWriter::Open(const std::filesystem::path& folder) {
  SLUICE_ASSIGN_OR_RETURN(
      auto file, internal::CatchExceptions([&] { return internal::EventFile::Create(folder); }));
  return SummaryWriter(std::move(file));
}

absl::StatusOr<SummaryWriter> SummaryWriter::Of(const Session& session) {
  internal::VariableStore& store = internal::SessionAccess::StateOf(session).runtime().variables();
  SLUICE_ASSIGN_OR_RETURN(auto file, internal::CatchExceptions([&] {
                            return internal::LogFolder::Of(store)->FileOf("");
                          }));
  if (file == nullptr) return FailedPrecondition("the session has no SessionOptions::logdir");
  return SummaryWriter(std::move(file));
}

absl::Status SummaryWriter::WriteScalar(const std::string& tag, double value, int64_t step) const {
  return WriteValues(*file_, step, [&](proto::Summary& summary) {
    return internal::AddScalars(Tensor::Scalar(tag), Tensor::Scalar(value), summary);
  });
}

absl::Status SummaryWriter::WriteHistogram(const std::string& tag, const Tensor& values,
                                           int64_t step) const {
  return WriteValues(*file_, step, [&](proto::Summary& summary) {
    return internal::AddHistogram(tag, values, summary);
  });
}

absl::Status SummaryWriter::WriteImages(const std::string& tag, const Tensor& images,
                                        int64_t step) const {
  return WriteValues(*file_, step, [&](proto::Summary& summary) {
    return internal::AddImages(tag, images, {.most_images = INT64_MAX}, summary);
  });
}

absl::Status SummaryWriter::WriteText(const std::string& tag, const std::string& text,
                                      int64_t step) const {
  return WriteValues(*file_, step, [&](proto::Summary& summary) {
    proto::SummaryMetadata metadata;
    metadata.mutable_plugin_data()->set_plugin_name("text");
    return internal::AddTensor(tag, Tensor::Scalar(text), metadata.SerializeAsString(), summary);
  });
}

absl::Status SummaryWriter::WriteSummary(const Tensor& summary, int64_t step) const {
  return WriteValues(*file_, step,
                     [&](proto::Summary& all) { return internal::AddSerialized(summary, all); });
}

absl::Status SummaryWriter::WriteGraph(absl::Span<const Plan> plans) const {
  if (plans.empty()) return InvalidArgument("there is no plan whose graph could be written");
  return internal::CatchExceptions([&]() -> absl::Status {
    Graph graph =
        WithoutLargeConstants(internal::SessionAccess::RunOf(plans.front()).runtime()->graph());
    DeviceAssignment devices;
    for (const Plan& plan : plans) devices.merge(plan.placement());
    // TensorBoard would give a request a colour of its own, and its legend has only new spellings.
    for (int id = 0; id < std::ssize(graph.nodes()); ++id) {
      Node& node = internal::GraphAccess::NodeToChange(graph, id);
      node.device.clear();
      const auto placed = devices.find(node.name);
      if (placed == devices.end()) continue;
      SLUICE_ASSIGN_OR_RETURN(const auto device, internal::DeviceName::Parse(placed->second));
      node.device = device.ToNewString();
    }
    proto::Event event;
    event.set_graph_def(internal::EncodeGraph(graph).SerializeAsString());
    return file_->Write(std::move(event));
  });
}

absl::Status SummaryWriter::RestartFrom(int64_t step) const {
  return internal::CatchExceptions([&] {
    proto::Event event;
    event.set_step(step);
    event.mutable_session_log()->set_status(proto::SessionLog::START);
    return file_->Write(std::move(event));
  });
}

}  // namespace sluice
