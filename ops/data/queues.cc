// Queues and readers. The forms without "V2" pass a reference, where the others pass a resource.
#include "ops/data/data_rules.h"
#include "ops/data/registration.h"
#include "ops/op_kit.h"

namespace sluice::internal {
namespace {

absl::Status QueueShape(ShapeContext& c) {
  const size_t shapes = c.attr<std::vector<PartialShape>>("shapes").size();
  const size_t dtypes = c.attr<std::vector<DType>>("component_types").size();
  if (shapes == 0 || shapes == dtypes) return ScalarShape(c);
  return InvalidArgument("it has %d shapes for %d tensors", shapes, dtypes);
}

// What it gives depends on the queue.
absl::Status WaitingShape(ShapeContext& c) {
  if (c.attr<int64_t>("timeout_ms") == -1) return absl::OkStatus();
  return Unimplemented("timeout_ms must be -1, as in TensorFlow. Give the run a timeout instead.");
}

// clang-format off
void AddQueues(OpRegistry& ops, const std::string& version, const std::string& handle_type) {
  const auto add = [&](OpSpec spec, DataRole role = DataRole::kOther) {
    spec.name += version;
    AddDataOp(ops, std::move(spec), role);
  };
  const Strings queue = {"handle: " + handle_type};
  const Strings declared = Strings{"shapes: list(shape) = []", "capacity: int = -1"} + SharingAttrs();
  const Strings types = {"component_types: list(any) >= 1"};
  add({"FIFOQueue", "A queue whose elements leave in the order in which they came.", {}, queue,
       types + declared, QueueShape});
  add({"PaddingFIFOQueue", "A FIFOQueue that pads the elements of a batch with zeros.", {}, queue,
       types + declared, QueueShape});
  add({"RandomShuffleQueue", "A queue whose elements leave in a random order.", {}, queue,
       types + declared + Strings{"min_after_dequeue: int >= 0 = 0", "seed: int = 0", "seed2: int = 0"},
       QueueShape});
  add({"PriorityQueue", "A queue whose elements leave in the order of their first tensor.", {}, queue,
       Strings{"component_types: list(any) = []"} + declared, QueueShape});

  const Strings waits = {"timeout_ms: int = -1"};
  const Strings given = queue + Strings{"components: Tcomponents"};
  const Strings giving = Strings{"Tcomponents: list(any) >= 1"} + waits;
  add({"QueueEnqueue", "Adds an element to a queue.", given, {}, giving, WaitingShape},
      DataRole::kSupplies);
  add({"QueueEnqueueMany", "Adds each row of a batch to a queue.", given, {}, giving, WaitingShape},
      DataRole::kSupplies);
  const Strings counted = queue + Strings{"n: int32"};
  const Strings taken = {"components: component_types"};
  add({"QueueDequeue", "Takes an element from a queue.", queue, taken, types + waits, WaitingShape},
      DataRole::kTakes);
  add({"QueueDequeueMany", "Takes a batch from a queue.", counted, taken, types + waits, WaitingShape},
      DataRole::kTakes);
  add({"QueueDequeueUpTo", "Takes a batch from a queue, or what is left in one that is closed.",
       counted, taken, types + waits, WaitingShape}, DataRole::kTakes);
  add({"QueueClose", "Says that no more elements will come.", queue, {},
       {"cancel_pending_enqueues: bool = false"}});
  add({"QueueSize", "How many elements a queue has.", queue, {"size: int32"}});
  add({"QueueIsClosed", "Whether a queue is closed.", queue, {"is_closed: bool"}});
}

void AddReaders(OpRegistry& ops, const std::string& version, const std::string& handle_type) {
  const auto add = [&](OpSpec spec, DataRole role = DataRole::kOther) {
    spec.name += version;
    if (spec.inputs.empty()) spec.attrs = spec.attrs + SharingAttrs();
    AddDataOp(ops, std::move(spec), role);
  };
  const Strings reader = {"reader_handle: " + handle_type};
  add({"TFRecordReader", "A reader of TFRecord files.", {}, reader, {"compression_type: string = ''"}});
  add({"TextLineReader", "A reader of lines.", {}, reader, {"skip_header_lines: int >= 0 = 0"}});
  add({"FixedLengthRecordReader", "A reader of equally long records.", {}, reader,
       {"header_bytes: int >= 0 = 0", "record_bytes: int >= 1", "footer_bytes: int >= 0 = 0",
        "hop_bytes: int >= 0 = 0", "encoding: string = ''"}});
  add({"WholeFileReader", "A reader for which each file is one record.", {}, reader});
  add({"IdentityReader", "A reader for which each name is its own record.", {}, reader});

  const Strings reading = reader + Strings{"queue_handle: " + handle_type};
  add({"ReaderRead", "The next record of the files that a queue names.", reading,
       {"key: string", "value: string"}}, DataRole::kTakes);
  add({"ReaderReadUpTo", "The next records of one of the files that a queue names.",
       reading + Strings{"num_records: int64"}, {"keys: string", "values: string"}, {},
       [](ShapeContext& c) { return SetAllOutputs(c, {kUnknownDim}); }}, DataRole::kTakes);
  add({"ReaderNumRecordsProduced", "How many records a reader has given.", reader,
       {"records_produced: int64"}});
  add({"ReaderNumWorkUnitsCompleted", "How many files a reader has finished.", reader,
       {"units_completed: int64"}});
  add({"ReaderReset", "Makes a reader as it was at first.", reader});
  add({"ReaderSerializeState", "Where a reader stands, in a form of Sluice's own.", reader,
       {"state: string"}});
  add({"ReaderRestoreState", "Puts a reader where ReaderSerializeState found it.",
       reader + Strings{"state: string"}});
}
// clang-format on

}  // namespace

void RegisterQueueOps(OpRegistry& ops) {
  for (const auto& [version, handle_type] : {std::pair{"", "Ref(string)"}, {"V2", "resource"}}) {
    AddQueues(ops, version, handle_type);
    AddReaders(ops, version, handle_type);
  }
}

}  // namespace sluice::internal
