// Ops that make datasets. Arguments that only tune TensorFlow's threads and buffers are accepted.
#include "ops/data/data_rules.h"
#include "ops/data/registration.h"
#include "ops/op_kit.h"

namespace sluice::internal {
namespace {

// The later versions of an op add inputs at its end, and older names start with "Experimental".
class DatasetOps {
 public:
  explicit DatasetOps(OpRegistry& ops) : ops_(ops) {}

  // Its names are those in `names`, each with "Dataset" in the place of the star.
  void Source(const Strings& names, const char* summary, const Strings& inputs,
              const Strings& attrs = {}) const {
    const Strings common = {"output_types: list(any) = []", "output_shapes: list(shape) = []",
                            "metadata: string = ''"};
    Strings all = attrs;
    for (const std::string& attr : common) {
      const auto is_same = [&](const std::string& own) {
        return own.starts_with(attr.substr(0, attr.find(':') + 1));
      };
      if (std::ranges::none_of(attrs, is_same)) all.push_back(attr);
    }
    for (std::string name : names) {
      name.replace(name.find('*'), 1, "Dataset");
      AddDataOp(ops_, {name, summary, inputs, {"handle: variant"}, all}, DataRole::kOther,
                {"filenames", "patterns", "byte_offsets", "select_cols", "exclude_cols",
                 "optimizations", "optimizations_enabled", "optimizations_disabled",
                 "optimizations_default", "transformations"});
    }
  }

  // The same, with a dataset before the inputs.
  void Step(const Strings& names, const char* summary, const Strings& inputs = {},
            const Strings& attrs = {}) const {
    Source(names, summary, Strings{"input_dataset: variant"} + inputs, attrs);
  }

  // The same, with a function and what that has captured.
  void Calling(const Strings& names, const char* summary, const Strings& inputs,
               const Strings& attrs, const std::string& function = "f") const {
    Step(names, summary, Strings{"other_arguments: Targuments"} + inputs,
         Strings{function + ": func", "Targuments: list(any)"} + attrs);
  }

 private:
  OpRegistry& ops_;
};

constexpr const char* kDeterministic = "deterministic: string = 'default'";
constexpr const char* kSloppy = "sloppy: bool = false";
constexpr const char* kKeepsCount = "preserve_cardinality: bool = false";

void AddSources(const DatasetOps& add) {
  const std::string types = "Toutput_types: list(any) >= 1";
  const std::string splits = "replicate_on_split: bool = false";
  add.Source({"Tensor*"}, "A dataset of one element.", {"components: Toutput_types"}, {types});
  add.Source({"TensorSlice*"}, "A dataset of the rows of tensors.", {"components: Toutput_types"},
             {types, "is_files: bool = false", splits});
  add.Source({"List*"}, "A dataset of the given elements.", {"tensors: Tinput_types"},
             {"Tinput_types: list(any) >= 1"});
  add.Source({"Range*"}, "A dataset of evenly spaced numbers.",
             {"start: int64", "stop: int64", "step: int64"},
             {"output_types: list(numeric) >= 1", splits});
  const Strings seeds = {"seed: int64", "seed2: int64"};
  const char* const random = "An endless dataset of random integers.";
  add.Source({"Random*", "ExperimentalRandom*"}, random, seeds);
  add.Source({"Random*V2"}, random, seeds + Strings{"seed_generator: resource"},
             {"rerandomize_each_iteration: bool = false"});
}

void AddFileSources(const DatasetOps& add) {
  const Strings files = {"filenames: string", "compression_type: string", "buffer_size: int64"};
  const char* const records = "A dataset of the records of TFRecord files.";
  add.Source({"TFRecord*"}, records, files);
  add.Source({"TFRecord*V2"}, records, files + Strings{"byte_offsets: int64"});
  add.Source({"TextLine*"}, "A dataset of the lines of files.", files);
  const Strings fixed = {"filenames: string", "header_bytes: int64", "record_bytes: int64",
                         "footer_bytes: int64", "buffer_size: int64"};
  const char* const pieces = "A dataset of the equally long records of files.";
  add.Source({"FixedLengthRecord*"}, pieces, fixed);
  add.Source({"FixedLengthRecord*V2"}, pieces, fixed + Strings{"compression_type: string"});
  const Strings csv =
      files + Strings{"header: bool",     "field_delim: string", "use_quote_delim: bool",
                      "na_value: string", "select_cols: int64",  "record_defaults: output_types"};
  const Strings columns = {"output_types: list({float, double, index, string}) >= 1"};
  const char* const rows = "A dataset of the rows of CSV files.";
  add.Source({"CSV*", "ExperimentalCSV*"}, rows, csv, columns);
  add.Source({"CSV*V2"}, rows, csv + Strings{"exclude_cols: int64"}, columns);
  add.Source({"MatchingFiles*", "ExperimentalMatchingFiles*"},
             "A dataset of the names of the files that match patterns.", {"patterns: string"});
}

void AddMaps(const DatasetOps& add) {
  const std::string inter_op = "use_inter_op_parallelism: bool = true";
  const std::string calls = "num_parallel_calls: int64";
  add.Calling({"Map*", "ExperimentalMap*"}, "Applies a function to each element.", {},
              {inter_op, kKeepsCount, "force_synchronous: bool = false"});
  const char* const parallel =
      "Applies a function to several elements at once, and keeps their order.";
  add.Calling({"ParallelMap*"}, parallel, {"num_parallel_calls: int32"},
              {inter_op, kKeepsCount, kSloppy});
  add.Calling({"ParallelMap*V2"}, parallel, {calls},
              {inter_op, kKeepsCount, kDeterministic, "use_unbounded_threadpool: bool = false"});
  add.Calling({"MapAndBatch*", "ExperimentalMapAndBatch*"}, "A parallel map, and then batches.",
              {"batch_size: int64", calls, "drop_remainder: bool"}, {kKeepsCount});
  const char* const filter = "The elements of which a function holds.";
  add.Calling({"Filter*"}, filter, {}, {}, "predicate");
  add.Calling({"ParallelFilter*"}, filter, {calls}, {kDeterministic}, "predicate");
  add.Calling({"TakeWhile*", "ExperimentalTakeWhile*"},
              "The elements before the first of which a function does not hold.", {}, {},
              "predicate");
  add.Step({"Scan*", "ExperimentalScan*"}, "A map that carries a state from element to element.",
           {"initial_state: Tstate", "other_arguments: Targuments"},
           {"f: func", "Tstate: list(any) >= 1", "Targuments: list(any)", kKeepsCount,
            "use_default_device: bool = true"});
  const std::string types = ": list({float, int64, string})";
  add.Step({"ParseExample*", "ParseExample*V2", "ExperimentalParseExample*"},
           "The features of batches of examples, in the order of their keys.",
           {calls, "dense_defaults: Tdense"},
           {"sparse_keys: list(string)", "dense_keys: list(string)",
            "ragged_keys: list(string) = []", "sparse_types" + types, "Tdense" + types,
            "ragged_value_types" + types + " = []", "ragged_split_types: list(index) = []",
            "dense_shapes: list(shape)", kSloppy, kDeterministic});
}

void AddNestings(const DatasetOps& add) {
  add.Calling({"FlatMap*"}, "Joins the datasets that a function makes of the elements.", {}, {});
  const char* const summary =
      "Takes turns among the datasets that a function makes of the elements.";
  const Strings cycle = {"cycle_length: int64", "block_length: int64"};
  const Strings buffers = {"buffer_output_elements: int64", "prefetch_input_elements: int64"};
  const Strings calls = {"num_parallel_calls: int64"};
  add.Calling({"Interleave*"}, summary, cycle, {});
  add.Calling({"ParallelInterleave*", "ExperimentalParallelInterleave*"}, summary,
              cycle + Strings{"sloppy: bool"} + buffers, {});
  add.Calling({"LegacyParallelInterleave*V2"}, summary, cycle + buffers, {kDeterministic});
  add.Calling({"ParallelInterleave*V2"}, summary, cycle + calls, {kSloppy});
  add.Calling({"ParallelInterleave*V3"}, summary, cycle + calls, {kDeterministic});
  add.Calling({"ParallelInterleave*V4"}, summary, cycle + buffers + calls, {kDeterministic});
  Strings captures;
  Strings functions;
  for (const char* function : {"key_func", "reduce_func", "window_size_func"}) {
    captures.push_back(
        absl::StrFormat("%s_other_arguments: T%s_other_arguments", function, function));
    functions.push_back(absl::StrFormat("%s: func", function));
    functions.push_back(absl::StrFormat("T%s_other_arguments: list(any)", function));
  }
  add.Step({"GroupByWindow*", "ExperimentalGroupByWindow*"},
           "Gathers elements by key, and joins what a function makes of each group.", captures,
           functions);
}

void AddBatches(const DatasetOps& add) {
  const Strings size = {"batch_size: int64"};
  const Strings drop = {"drop_remainder: bool"};
  const std::string copy = "parallel_copy: bool = false";
  const char* const stacks = "Stacks elements that follow one another.";
  add.Step({"Batch*"}, stacks, size);
  add.Step({"Batch*V2"}, stacks, size + drop, {copy});
  add.Step({"ParallelBatch*"}, stacks, size + Strings{"num_parallel_calls: int64"} + drop,
           {copy, kDeterministic});
  const Strings padded =
      size + Strings{"padded_shapes: N * int64", "padding_values: Toutput_types"};
  const Strings padding = {"Toutput_types: list(type) >= 1", "N: int >= 1", copy};
  const char* const pads = "Pads elements to a common shape, and stacks them.";
  add.Step({"PaddedBatch*"}, pads, padded, padding);
  add.Step({"PaddedBatch*V2"}, pads, padded + drop, padding);
  add.Step({"Unbatch*", "ExperimentalUnbatch*"}, "The rows of each element.");
  add.Step({"Window*"}, "Sliding windows of elements, each as datasets.",
           Strings{"size: int64", "shift: int64", "stride: int64"} + drop);
}

void AddOrders(const DatasetOps& add) {
  const Strings buffer = {"buffer_size: int64"};
  const Strings seeded = buffer + Strings{"seed: int64", "seed2: int64"};
  const Strings generator = {"seed_generator: resource"};
  const Strings count = {"count: int64"};
  const Strings reshuffle = {"reshuffle_each_iteration: bool = true"};
  const char* const shuffles = "Draws each element at random from a buffer of the next ones.";
  add.Step({"Shuffle*"}, shuffles, seeded, reshuffle);
  add.Step({"Shuffle*V2"}, shuffles, buffer + generator);
  add.Step({"Shuffle*V3"}, shuffles, seeded + generator, reshuffle);
  const char* const both = "Shuffles, and then repeats.";
  add.Step({"ShuffleAndRepeat*"}, both, seeded + count, reshuffle);
  add.Step({"ShuffleAndRepeat*V2"}, both, seeded + count + generator, reshuffle);
  add.Step({"Repeat*"}, "Goes through its input so many times, or for ever.", count);
  add.Step({"Take*"}, "The first elements.", count);
  add.Step({"Skip*"}, "All but the first elements.", count);
  add.Step({"Shard*"}, "One element of each so many.", {"num_shards: int64", "index: int64"},
           {"require_non_empty: bool = false"});
  add.Step({"Unique*", "ExperimentalUnique*"}, "Each element the first time that it comes.");
  add.Step({"IgnoreErrors*", "ExperimentalIgnoreErrors*"}, "The elements that can be made.", {},
           {"log_warning: bool = false"});
  add.Step({"AssertCardinality*"}, "Fails unless there are so many elements.",
           {"cardinality: int64"});
  const char* const caches = "Keeps the elements of the first whole pass in memory.";
  add.Step({"Cache*"}, caches, {"filename: string"});
  add.Step({"Cache*V2"}, caches, {"filename: string", "cache: resource"});
  add.Step({"Prefetch*"}, "Makes elements ahead of need.", buffer,
           {"slack_period: int = 0", "legacy_autotune: bool = true", "buffer_size_min: int = 0"});
  add.Source({"Zip*"}, "Joins one element of each input.", {"input_datasets: N * variant"},
             {"N: int >= 1"});
  add.Step({"Concatenate*"}, "One dataset after another.", {"another_dataset: variant"});
  add.Step({"DirectedInterleave*", "ExperimentalDirectedInterleave*"},
           "Takes each element from the dataset that the first input names.",
           {"data_input_datasets: N * variant"},
           {"N: int >= 1", "stop_on_empty_dataset: bool = false"});
}

void AddHints(const DatasetOps& add) {
  const char* const summary = "Its input. It says how TensorFlow should run that.";
  const Strings configs = {"optimization_configs: list(string) = []"};
  add.Step({"Options*"}, summary, {}, {"serialized_options: string"});
  add.Step({"Model*"}, summary, {},
           {"algorithm: int = 0", "cpu_budget: int = 0", "ram_budget: int = 0"});
  add.Step({"Optimize*"}, summary, {"optimizations: string"}, configs);
  add.Step({"Optimize*V2"}, summary,
           {"optimizations_enabled: string", "optimizations_disabled: string",
            "optimizations_default: string"},
           configs);
  add.Step({"Finalize*"}, summary, {}, {"has_captured_ref: bool = false"});
  add.Step({"MaxIntraOpParallelism*", "ExperimentalMaxIntraOpParallelism*"}, summary,
           {"max_intra_op_parallelism: int64"});
  add.Step({"PrivateThreadPool*", "ExperimentalPrivateThreadPool*"}, summary,
           {"num_threads: int64"});
  add.Step({"AssertNext*", "AssertPrev*", "ExperimentalAssertNext*"}, summary,
           {"transformations: string"});
  add.Step({"Rewrite*"}, summary, {"rewrite_name: string"});
  add.Step({"NonSerializable*", "ExperimentalNonSerializable*", "Wrap*Variant", "Unwrap*Variant"},
           summary);
}

}  // namespace

void RegisterDatasetOps(OpRegistry& ops) {
  const DatasetOps add(ops);
  AddSources(add);
  AddFileSources(add);
  AddMaps(add);
  AddNestings(add);
  AddBatches(add);
  AddOrders(add);
  AddHints(add);
}

}  // namespace sluice::internal
