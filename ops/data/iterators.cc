// Ops that take the elements of a dataset, and the resources and files that datasets use.
#include "ops/data/data_rules.h"
#include "ops/data/registration.h"
#include "ops/op_kit.h"

namespace sluice::internal {
namespace {

Strings ElementAttrs() {
  return {"output_types: list(any) = []", "output_shapes: list(shape) = []"};
}

// clang-format off
void AddIteratorHandles(OpRegistry& ops) {
  const Strings handle = {"handle: resource"};
  for (const char* name : {"Iterator", "IteratorV2"}) {
    AddDataOp(ops, {name, "A place in a dataset, which lasts as long as the session.", {}, handle,
                    ElementAttrs() + SharingAttrs()});
  }
  AddDataOp(ops, {"OneShotIterator", "An iterator over the dataset that a function makes.", {},
                  handle, Strings{"dataset_factory: func"} + ElementAttrs() + SharingAttrs()});
  const char* const anonymous = "A new iterator, which lasts as long as its handle.";
  AddDataOp(ops, {"AnonymousIterator", anonymous, {}, handle, ElementAttrs()});
  AddDataOp(ops, {"AnonymousIteratorV2", anonymous, {}, handle + Strings{"deleter: variant"},
                  ElementAttrs()});
  AddDataOp(ops, {"AnonymousIteratorV3", anonymous, {}, handle, ElementAttrs()});
  AddDataOp(ops, {"MakeIterator", "Puts an iterator at the start of a dataset.",
                  {"dataset: variant", "iterator_handle: resource"}}, DataRole::kSupplies);
  AddDataOp(ops, {"IteratorToStringHandle", "A string that stands for an iterator: its node's name.",
                  {"resource_handle: resource"}, {"string_handle: string"}});
  for (const char* name : {"IteratorFromStringHandle", "IteratorFromStringHandleV2"}) {
    AddDataOp(ops, {name, "The iterator that a string stands for.", {"string_handle: string"},
                    {"resource_handle: resource"}, ElementAttrs()});
  }
}

void AddConsumers(OpRegistry& ops) {
  const Strings iterator = {"iterator_handle: resource"};
  const Strings element = {"components: output_types"};
  const Strings metadata = {"metadata: string = ''"};
  for (const char* name : {"IteratorGetNext", "IteratorGetNextSync"}) {
    AddDataOp(ops, {name, "An iterator's next element. It fails at the end.", iterator, element,
                    ElementAttrs(), ElementShapes}, DataRole::kTakes);
  }
  AddDataOp(ops, {"IteratorGetNextAsOptional", "An iterator's next element, or nothing at the end.",
                  iterator, {"optional: variant"}, ElementAttrs()}, DataRole::kReads);
  AddDataOp(ops, {"DatasetToSingleElement", "The only element of a dataset.", {"dataset: variant"},
                  element, ElementAttrs() + metadata, ElementShapes});
  AddDataOp(ops, {"ReduceDataset", "Folds the elements of a dataset into a state, by a function.",
                  {"input_dataset: variant", "initial_state: Tstate", "other_arguments: Targuments"},
                  element,
                  Strings{"f: func", "Tstate: list(any) >= 1", "Targuments: list(any)",
                          "use_inter_op_parallelism: bool = true"} + ElementAttrs() + metadata,
                  ElementShapes}, DataRole::kReads);
  for (const char* name : {"DatasetCardinality", "ExperimentalDatasetCardinality"}) {
    AddDataOp(ops, {name, "How many elements a dataset has: -1 if endless, and -2 if not known.",
                    {"input_dataset: variant"}, {"cardinality: int64"},
                    {"cardinality_options: string = ''"}});
  }
}

void AddDatasetResources(OpRegistry& ops) {
  const Strings made = {"handle: resource", "deleter: variant"};
  const Strings seeds = {"seed: int64", "seed2: int64"};
  const char* const seeding = "A source of seeds for the iterators of a shuffled dataset.";
  AddDataOp(ops, {"AnonymousRandomSeedGenerator", seeding, seeds, made});
  AddDataOp(ops, {"AnonymousSeedGenerator", seeding, seeds + Strings{"reshuffle: bool"}, made});
  const char* const stand_in = "Stands for state that a dataset keeps itself.";
  AddDataOp(ops, {"AnonymousMemoryCache", stand_in, {}, made});
  AddDataOp(ops, {"DummyMemoryCache", stand_in, {}, {"handle: resource"}});
  AddDataOp(ops, {"DummySeedGenerator", stand_in, {}, {"handle: resource"}});
  for (const char* name : {"DeleteIterator", "DeleteMemoryCache", "DeleteRandomSeedGenerator",
                           "DeleteSeedGenerator"}) {
    AddDataOp(ops, {name, "Does nothing: a resource goes with its last handle.", made});
  }
}

void AddFileOps(OpRegistry& ops) {
  AddDataOp(ops, {"ReadFile", "The bytes of a file.", {"filename: string"}, {"contents: string"}});
  AddDataOp(ops, {"MatchingFiles", "The names of the files that match patterns, sorted.",
                  {"pattern: string"}, {"filenames: string"}, {},
                  [](ShapeContext& c) { return c.set_output(0, {kUnknownDim}); }},
            DataRole::kOther, {"pattern"});
}
// clang-format on

}  // namespace

void RegisterIteratorOps(OpRegistry& ops) {
  AddIteratorHandles(ops);
  AddConsumers(ops);
  AddDatasetResources(ops);
  AddFileOps(ops);
}

}  // namespace sluice::internal
