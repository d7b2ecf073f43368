#include "inspect/timing/chrome_trace.h"

#include <algorithm>
#include <chrono>
#include <numeric>
#include <set>
#include <utility>

#include <absl/strings/str_cat.h>

#include "inspect/json.h"
#include "inspect/table.h"

namespace sluice::internal {
namespace {

constexpr double kMicrosecond = 1e-6;

double Microseconds(Trace::Clock::duration duration) {
  return std::chrono::duration<double, std::micro>(duration).count();
}

Json LaneName(const char* kind, int process, size_t thread, const std::string& name) {
  return {
      {"ph", "M"}, {"name", kind}, {"pid", process}, {"tid", thread}, {"args", {{"name", name}}}};
}

Measurement Summarize(std::vector<Measurement>& calls) {
  std::ranges::sort(calls, {}, &Measurement::seconds);
  Measurement all = calls[(calls.size() - 1) / 2];
  all.calls = std::ssize(calls);
  all.total_bytes.resize(all.output_bytes.size());
  for (const Measurement& call : calls) {
    all.total_seconds += call.seconds;
    for (size_t i = 0; i < std::min(call.output_bytes.size(), all.total_bytes.size()); ++i) {
      all.total_bytes[i] += static_cast<double>(call.output_bytes[i]);
    }
  }
  return all;
}

Measurements MeasurementsOf(const Json& events) {
  absl::flat_hash_map<std::string, std::vector<Measurement>> samples;
  for (const Json& event : events) {
    if (event.at("ph") != "X" || event.at("cat") != "node") continue;
    samples[event.at("name").get<std::string>()].push_back(
        {.seconds = std::max(event.at("dur").get<double>(), 0.0) * kMicrosecond,
         .output_bytes = event.at("args").at("output_bytes").get<std::vector<int64_t>>()});
  }
  Measurements measurements;
  for (auto& [name, calls] : samples) measurements[name] = Summarize(calls);
  return measurements;
}

}  // namespace

absl::StatusOr<std::vector<Tensor>> ChromeTrace::Run(const CompiledRun& run,
                                                     absl::Span<const Tensor> feeds) {
  if (runtime_ == nullptr) runtime_ = run.runtime();
  if (runtime_ != run.runtime()) return InvalidArgument("a tracer takes the plans of one session");
  TracedRun traced;
  SLUICE_ASSIGN_OR_RETURN(std::vector<Tensor> fetched, run.Run(feeds, &traced));
  const Program& program = *programs_.emplace_back(traced.program);
  for (const Trace::Event& event : traced.trace.events()) {
    thread_numbers_.try_emplace(event.thread, thread_numbers_.size());
    const int device = program.device_of[event.step];
    entries_by_device_[device].push_back(
        {&program.graph().nodes[event.step], &run.device(device), event});
  }
  return fetched;
}

std::string ChromeTrace::ToJson() const {
  // Event by event: one document for all would take many times the memory of its text.
  std::string text = R"({"displayTimeUnit":"ns","traceEvents":[)";
  const auto append = [&text](const Json& event) {
    absl::StrAppend(&text, text.ends_with('[') ? "\n" : ",\n", JsonText(event));
  };
  for (const auto& [number, entries] : entries_by_device_) {
    const int process = number + 1;  // Viewers keep 0 for the idle process.
    append(LaneName("process_name", process, 0, entries.front().device->ToShortString()));
    std::set<size_t> lanes;
    for (const auto& [node, device, event] : entries) {
      const size_t thread = thread_numbers_.at(event.thread);
      if (lanes.insert(thread).second) {
        append(LaneName("thread_name", process, thread, absl::StrCat("thread ", thread)));
      }
      append({{"ph", "X"},
              {"name", node->name},
              {"cat", IsTransfer(*node) ? "transfer" : "node"},
              {"pid", process},
              {"tid", thread},
              {"ts", Microseconds(event.start - origin_)},
              {"dur", Microseconds(event.end - event.start)},
              {"args", {{"op", node->op->name}, {"output_bytes", event.output_bytes}}}});
    }
  }
  return text + "\n]}\n";
}

std::string ChromeTrace::SummarizeDevices() const {
  Table table({"device", ">nodes run", ">busy", ">received", ">bytes"});
  for (const auto& [number, entries] : entries_by_device_) {
    int64_t nodes_run = 0;
    int64_t received = 0;
    double seconds = 0;
    ByteCount size;
    for (const auto& [node, device, event] : entries) {
      nodes_run += IsTransfer(*node) ? 0 : 1;
      seconds += Microseconds(event.end - event.start) * kMicrosecond;
      if (node->op->name != "_Recv") continue;
      ++received;
      size.bytes += std::accumulate(event.output_bytes.begin(), event.output_bytes.end(), 0.0);
    }
    table.AddRow({entries.front().device->ToShortString(), absl::StrCat(nodes_run),
                  FormatSeconds(seconds), absl::StrCat(received), FormatBytes(size)});
  }
  return table.ToString();
}

absl::StatusOr<Measurements> ChromeTrace::ReadMeasurements(absl::string_view json) {
  try {
    return MeasurementsOf(Json::parse(json.begin(), json.end()).at("traceEvents"));
  } catch (const Json::exception& error) {
    return InvalidArgument("it is not a trace from `sluice run --trace`: %s", error.what());
  }
}

}  // namespace sluice::internal
