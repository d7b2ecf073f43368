// Ops that show tensors, in a string or on a stream.
#include "core/words.h"
#include "ops/op_kit.h"
#include "ops/text/registration.h"

namespace sluice::internal {
namespace {

absl::Status PrintStringShape(ShapeContext& c) {
  const auto stream = c.attr<std::string>("output_stream");
  if (stream.starts_with("file://")) {
    return Unimplemented("it would write to %s, but a graph may write no files. Print to stderr.",
                         Quoted(stream));
  }
  for (const char* known : {"stdout", "stderr", "log(info)", "log(warning)", "log(error)"}) {
    if (stream == known) return RequireScalar(c, 0);
  }
  return InvalidArgument("output_stream is %s, which is no stream", Quoted(stream));
}

}  // namespace

void RegisterPrintOps(OpRegistry& ops) {
  ops.Add({
      .name = "StringFormat",
      .summary = "A template, with a tensor shown in the place of each placeholder.",
      .inputs = {"inputs: T"},
      .outputs = {"output: string"},
      .attrs = {"T: list(any)", "template: string = '%s'", "placeholder: string = '%s'",
                "summarize: int = 3"},
      .shape = ScalarShape,
      .cost = MovingCost,
  });
  ops.Add({
      .name = "PrintV2",
      .summary = "Writes a string to stdout, or else to stderr. It refuses to write to a file.",
      .inputs = {"input: string"},
      .attrs = {"output_stream: string = 'stderr'", "end: string = '\n'"},
      .shape = PrintStringShape,
      .is_stateful = true,
      .cost = NoCost,
  });
  ops.Add({
      .name = "Print",
      .summary = "Its input, after it has written a message and some data to stderr.",
      .inputs = {"input: T", "data: U"},
      .outputs = {"output: T"},
      .attrs = {"T: any", "U: list(any)", "message: string = ''", "first_n: int = -1",
                "summarize: int = 3"},
      .shape = UnchangedShape,
      .gradient = PassThroughGradient,
      .is_stateful = true,
      .cost = NoCost,
  });
}

}  // namespace sluice::internal
