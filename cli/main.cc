// The `sluice` command line. This is the only file that includes CLI11, which is slow to compile.

#include <functional>
#include <iostream>
#include <limits>
#include <memory>
#include <string>
#include <vector>

#include <CLI/CLI.hpp>
#include <absl/status/statusor.h>
#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/strip.h>

#include "cli/commands.h"
#include "core/guard.h"

namespace sluice::cli {
namespace {

constexpr int kBadInput = 1;
constexpr int kBadUsage = 2;

using Command = std::function<absl::Status()>;

// Makes `chosen` call `function` if this subcommand is the one on the command line.
template <typename Options>
CLI::App& AddCommand(CLI::App& app, const char* name, const char* description,
                     absl::Status (*function)(const Options&), const Options& options,
                     Command& chosen) {
  return *app.add_subcommand(name, description)->callback([function, &options, &chosen] {
    chosen = [function, &options] { return function(options); };
  });
}

// A flag that may be repeated takes one value each time, so that MODEL may come after it.
CLI::Option* AddList(CLI::App& app, const char* flag, std::vector<std::string>& values,
                     const char* form, const char* description) {
  return app.add_option(flag, values, description)->allow_extra_args(false)->type_name(form);
}

// In `form`, brackets mark the value as optional.
void AddBindings(CLI::App& app, const char* flag, std::vector<Binding>& bindings,
                 const std::string& form, const char* description) {
  const auto parse = [&bindings, flag, form](const std::vector<std::string>& texts) {
    for (const std::string& text : texts) {
      const size_t equals = text.find('=');
      const bool has_value = equals != std::string::npos;
      const Binding binding = {text.substr(0, equals), has_value ? text.substr(equals + 1) : ""};
      if (binding.name.empty() || (binding.value.empty() && (has_value || !form.ends_with(']')))) {
        throw CLI::ValidationError(flag, "'" + text + "' is not " + form);
      }
      bindings.push_back(binding);
    }
  };
  app.add_option_function<std::vector<std::string>>(flag, parse, description)
      ->allow_extra_args(false)
      ->type_name(form);
}

void AddModel(CLI::App& app, std::string& model) {
  app.add_option("MODEL", model, "A GraphDef, binary or text")->required()->type_name("");
}

void AddPlacementFlags(CLI::App& app, PlacementFlags& flags) {
  const auto parse_devices = [&flags](const std::string& text) {
    const std::string lower_case = absl::AsciiStrToLower(text);
    absl::string_view count = lower_case;
    if (!absl::ConsumePrefix(&count, "cpu:") || !absl::SimpleAtoi(count, &flags.cpu_devices) ||
        flags.cpu_devices < 1) {
      throw CLI::ValidationError("--devices", "'" + text + "' is not cpu:N, with N at least 1");
    }
  };
  app.add_option_function<std::string>("--devices", parse_devices, "Use cpu:0 to cpu:N-1")
      ->type_name("cpu:N");
  app.add_flag("--soft-placement", flags.soft_placement,
               "Let another device stand in for one that is missing or cannot run a node");
  app.add_flag("--clear-devices", flags.clear_devices, "Ignore the devices that nodes ask for");
}

void AddRunFlags(CLI::App& app, RunOptions& options) {
  AddModel(app, options.model);
  AddList(app, "--init", options.inits, "NODE", "Run this first, once");
  AddBindings(app, "--feed", options.feeds, "TENSOR=FILE.npy", "Give a tensor to every run");
  CLI::Option* target = AddList(app, "--target", options.targets, "NODE", "Run this each step");
  app.add_option("--steps", options.steps, "How many steps (default 1)")
      ->check(CLI::Range(int64_t{0}, std::numeric_limits<int64_t>::max()).description(""))
      ->type_name("N")
      ->needs(target);
  AddBindings(app, "--fetch", options.fetches, "TENSOR[=FILE.npy]",
              "Print or save this at the end");
  AddPlacementFlags(app, options.placement);
  app.add_flag("--log-placement", options.log_placement, "Print the device of each node");
  app.add_option("--threads", options.threads, "How many threads (default: one for each core)")
      ->check(CLI::Range(0, std::numeric_limits<int>::max()).description(""))
      ->type_name("N");
  app.parse_complete_callback([&options] {
    if (options.inits.empty() && options.targets.empty() && options.fetches.empty()) {
      throw CLI::RequiredError("--fetch, --target or --init");
    }
  });
}

void AddGradFlags(CLI::App& app, GradOptions& options) {
  AddModel(app, options.model);
  app.add_option("--of", options.of, "Differentiate the sum of this")
      ->required()
      ->type_name("TENSOR");
  app.add_option("--wrt", options.wrt, "Add a node grad/NAME for each of these")
      ->required()
      ->type_name("TENSOR");
  app.add_option("-o,--output", options.output, "Where to write the graph; .pbtxt gives text")
      ->required()
      ->type_name("FILE");
}

void AddPlaceFlags(CLI::App& app, PlaceOptions& options) {
  AddModel(app, options.model);
  AddList(app, "--fetch", options.fetches, "TENSOR", "Place only what this needs");
  AddList(app, "--target", options.targets, "NODE", "Place only what this needs");
  AddPlacementFlags(app, options.placement);
}

absl::StatusOr<int> Main(int argc, char** argv) {
  CLI::App app("Places, runs and differentiates dataflow graphs.", "sluice");
  app.set_version_flag("--version", "sluice " SLUICE_VERSION);
  app.require_subcommand(1);
  Command command;
  RunOptions run;
  AddRunFlags(AddCommand(app, "run", "Run a graph", Run, run, command), run);
  GradOptions grad;
  AddGradFlags(AddCommand(app, "grad", "Add gradients to a graph", Grad, grad, command), grad);
  PlaceOptions place;
  AddPlaceFlags(AddCommand(app, "place", "Show where nodes go, and why", Place, place, command),
                place);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kBadUsage;
  }
  if (absl::Status status = command(); !status.ok()) return status;
  if (!std::cout.flush()) return absl::DataLossError("the results could not be written to stdout");
  return 0;
}

}  // namespace
}  // namespace sluice::cli

int main(int argc, char** argv) {
  const absl::StatusOr<int> exit_code =
      sluice::internal::CatchExceptions([&] { return sluice::cli::Main(argc, argv); });
  if (exit_code.ok()) return *exit_code;
  std::cerr << "sluice: " << exit_code.status().message() << "\n";
  return sluice::cli::kBadInput;
}
