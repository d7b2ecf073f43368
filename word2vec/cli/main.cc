// The command line of sluice-word2vec.

#include <unistd.h>

#include <cstdint>
#include <exception>
#include <functional>
#include <iostream>
#include <map>
#include <string>
#include <type_traits>

#include <CLI/CLI.hpp>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>

#include "sluice/version.h"
#include "word2vec/cli/original_flags.h"
#include "word2vec/cli/use.h"
#include "word2vec/train.h"
#include "word2vec/vectors/gguf.h"

namespace sluice::word2vec {
namespace {

constexpr int kBadInput = 1;
constexpr int kBadUsage = 2;
constexpr int kInterrupted = 130;

int Fail(absl::string_view message, int exit_code) {
  std::cerr << "sluice-word2vec: " << message << '\n';
  return exit_code;
}

// Unlike CLI::Range, it refuses NaN and prints its bounds briefly.
template <typename T>
CLI::Validator Between(T min, T max) {
  const auto check = [=](const std::string& text) {
    T value{};
    const bool fits = CLI::detail::lexical_cast(text, value) && value >= min && value <= max;
    return fits ? "" : absl::StrCat(text, " is not a number from ", min, " to ", max);
  };
  return {check, ""};
}

void AddThreads(CLI::App& command, int& threads) {
  command.add_option("--threads", threads, "Default: one for each core")->check(Between(0, 1024));
}

void AddFormat(CLI::App& command, Format& format, std::string& quantize,
               const std::vector<std::string>& choices) {
  const auto choose = [&format](const std::string& name) {
    format =
        std::map<std::string, Format>{
            {"binary", Format::kBinary}, {"text", Format::kText}, {"graph", Format::kGraph},
            {"gguf", Format::kGguf},     {"npy", Format::kNpy},   {"projector", Format::kProjector}}
            .at(name);
  };
  command
      .add_option_function<std::string>(
          "--format", choose,
          "Default: binary if *.bin, a graph if *.pb, gguf if *.gguf, npy if *.npy, else text")
      ->check(CLI::IsMember(choices));
  command.add_option("--quantize", quantize, "For GGUF: f16, q8_0, q4_K, ... (default: f32)")
      ->check([](const std::string& type) { return std::string(CheckGgufType(type).message()); });
}

template <typename Options>
void CheckQuantize(const Options& options) {
  if (!options.quantize.empty() && FormatFor(options.output, options.format) != Format::kGguf) {
    throw CLI::ValidationError("--quantize", "it is for GGUF: name the output *.gguf");
  }
}

// The flags of `train`. Each writes straight into the options of the recipes that have it.
class TrainFlags {
 public:
  explicit TrainFlags(CLI::App& command) : command_(command) {
    command
        .add_option("TEXT", options_.texts, "Files, folders, .gz, .zip, or - for standard input")
        ->required();
    command.add_option("-o,--output", options_.output, "The vectors")->required();
    AddFormat(command, options_.format, options_.quantize,
              {"binary", "text", "graph", "gguf", "npy"});
    command.add_option("--recipe", recipe_, "sgns is fast; basic is TensorFlow's word2vec_basic")
        ->check(CLI::IsMember({"sgns", "basic"}))
        ->capture_default_str();
    AddThreads(command, options_.session.threads);
    command.add_flag("--log-placement", options_.session.log_placement, "Print each node's device");

    AddShared("--dimensions", "Numbers in a vector", sgns_.dimensions, basic_.dimensions, 1,
              100'000);
    AddShared("--negatives", "Words drawn to contrast with", sgns_.sampling.negatives,
              basic_.negatives, 0, 1000);
    AddShared("--learning-rate", "At the start", sgns_.learning_rate, basic_.learning_rate, 1e-9,
              1e9);
    AddShared("--seed", "With one thread, it fixes the result", sgns_.seed, basic_.seed, 0,
              UINT32_MAX);

    AddVocabularyFlags();
    AddCheckpointFlags();
    command
        .add_option("--classes", options_.classes,
                    "Write so many classes of words, and not their vectors")
        ->check(Between(0, 1'000'000));
    command.add_option("--model", model_, "Predict a word from each neighbour, or from their mean")
        ->check(CLI::IsMember({"skip-gram", "cbow"}))
        ->capture_default_str()
        ->group(GroupOf("sgns"));
    command.add_option("--loss", loss_, "How the right word is told from others")
        ->check(CLI::IsMember({"negative", "nce", "sampled-softmax", "hierarchical"}))
        ->capture_default_str()
        ->group(GroupOf("sgns"));
    Add("sgns", "--epochs", "Passes over the text", sgns_.epochs, 1, 1'000'000);
    Add("sgns", "--window", "The farthest context word", sgns_.sampling.window, 1, 100);
    command
        .add_option("--min-count", options_.vocabulary.min_count, "Drop rarer words (default: 5)")
        ->check(Between(1, INT32_MAX))
        ->group(GroupOf("sgns"));
    Add("sgns", "--subsample", "Thin out words with a larger share of the text; 0 keeps all",
        sgns_.sampling.subsample, 0, 1);
    Add("basic", "--steps", "Batches to train on", basic_.steps, 1, INT32_MAX);
  }

  // Throws, as CLI11 does, if a flag does not belong to the chosen recipe.
  TrainOptions Parsed() {
    CheckQuantize(options_);
    const bool is_basic = recipe_ == "basic";
    for (const CLI::Option* flag : command_.get_options()) {
      if (flag->count() > 0 && flag->get_group() == GroupOf(is_basic ? "sgns" : "basic")) {
        throw CLI::ValidationError(flag->get_name(),
                                   "--recipe " + recipe_ + " has no such setting");
      }
    }
    SamplingOptions& sampling = sgns_.sampling;
    sampling.uses_bags = model_ == "cbow";
    sampling.uses_tree = loss_ == "hierarchical";
    if (loss_ == "nce") sgns_.loss = Loss::kNoiseContrastive;
    if (loss_ == "sampled-softmax") sgns_.loss = Loss::kSampledSoftmax;
    if (sampling.uses_tree && command_.count("--negatives") == 0) sampling.negatives = 0;
    if (!sampling.uses_tree && sampling.negatives == 0) {
      throw CLI::ValidationError("--negatives", "0 is only for --loss hierarchical");
    }
    const auto is_unset = [&](const char* flag) { return command_.count(flag) == 0; };
    options_.checkpoints.inherited = {.dimensions = is_unset("--dimensions"),
                                      .model = is_unset("--model"),
                                      .loss = is_unset("--loss"),
                                      .negatives = is_unset("--loss") && is_unset("--negatives")};
    options_.recipe = sgns_;
    if (is_basic) options_.recipe = basic_;
    return options_;
  }

 private:
  static std::string GroupOf(const std::string& recipe) { return "For --recipe " + recipe; }

  void AddVocabularyFlags() {
    VocabularyOptions& words = options_.vocabulary;
    command_.add_flag("--normalize", words.normalize, "Lower case, and no punctuation");
    command_.add_flag("--as-is", words.as_is, "Split at white space, whatever the text looks like");
    command_.add_option("--max-vocab", words.most_words, "Keep so many words (basic: 50000)")
        ->check(Between(2, 1'000'000'000));
    command_.add_flag_callback(
        "--phrases", [&words] { words.phrase_threshold = words.phrase_threshold.value_or(100); },
        "Join pairs such as new_york");
    command_
        .add_option("--phrase-threshold", words.phrase_threshold,
                    "A lower one finds more (default: 100)")
        ->check(Between(0.0, 1e9))
        ->needs("--phrases");
    command_.add_option("--save-vocab", words.write_to, "Write each word with its count");
    command_.add_option("--read-vocab", words.read_from, "Take the words from such a file");
  }

  void AddCheckpointFlags() {
    CheckpointOptions& checkpoints = options_.checkpoints;
    const std::string group = GroupOf("sgns");
    command_
        .add_option("--checkpoint", checkpoints.prefix,
                    "Save here, and at the end too (default: OUTPUT.checkpoint, until the end)")
        ->group(group);
    Add("sgns", "--checkpoint-every", "Seconds", checkpoints.every_seconds, 0, 1e9);
    command_.add_flag("--resume", checkpoints.resume, "Go on with this job from its checkpoint")
        ->group(group);
    command_
        .add_option("--continue-from", checkpoints.continue_from,
                    "Start with another job's words, vectors and model")
        ->group(group);
  }

  template <typename T>
  void Add(const char* recipe, const char* name, const char* help, T& value,
           std::type_identity_t<T> min, std::type_identity_t<T> max) {
    command_.add_option(name, value, help)
        ->check(Between(min, max))
        ->capture_default_str()
        ->group(GroupOf(recipe));
  }

  template <typename T>
  void AddShared(const char* name, const char* help, T& of_sgns, T& of_basic,
                 std::type_identity_t<T> min, std::type_identity_t<T> max) {
    const std::string defaults =
        absl::StrCat(of_sgns, of_sgns == of_basic ? "" : absl::StrCat("; basic: ", of_basic));
    command_
        .add_option_function<T>(
            name, [&](const T& value) { of_sgns = of_basic = value; }, help)
        ->check(Between(min, max))
        ->default_str(defaults);
  }

  CLI::App& command_;
  TrainOptions options_;
  std::string recipe_ = "sgns";
  std::string model_ = "skip-gram";
  std::string loss_ = "negative";
  SgnsOptions sgns_;
  BasicOptions basic_;
};

using Command = std::function<absl::Status(const Console&)>;

void AddUseCommands(CLI::App& app, UseOptions& options, Command& chosen) {
  const auto add = [&](const char* name, const char* help,
                       absl::Status (*run)(const UseOptions&, const Console&)) -> CLI::App& {
    CLI::App& command = *app.add_subcommand(name, help);
    command.add_option("VECTORS", options.vectors, "GGUF, or in word2vec's or GloVe's format")
        ->required();
    return *command.callback([run, &options, &chosen] {
      CheckQuantize(options);
      chosen = std::bind_front(run, options);
    });
  };
  CLI::App& nearest = add("nearest", "Show the words nearest to each of some", NearestCommand);
  nearest.add_option("WORD", options.arguments)->required();
  CLI::App& analogy = add("analogy", "Show what is to C as B is to A", AnalogyCommand);
  analogy.add_option("WORDS", options.arguments, "A B C, as in: man king woman")
      ->expected(3)
      ->required();
  CLI::App& eval = add("eval", "Score the vectors", EvalCommand);
  eval.add_option("FILE", options.arguments, "Word pairs with similarities, or analogies")
      ->required();
  CLI::App& convert = add("convert", "Write the vectors in another format", ConvertCommand);
  convert.add_option("OUT", options.output, "A file, or for the projector a folder")->required();
  AddFormat(convert, options.format, options.quantize,
            {"binary", "text", "graph", "gguf", "npy", "projector"});
  CLI::App& plot = add("plot", "Draw the most frequent words, by t-SNE", PlotCommand);
  plot.add_option("-o,--output", options.output, "The SVG file")->required();
  plot.add_option("-n,--count", options.count, "How many (default: 500)")->check(Between(1, 5000));
  for (CLI::App* command : {&nearest, &analogy}) {
    command->add_option("-n,--count", options.count, "How many (default: 10)")
        ->check(Between(1, 100'000));
  }
  for (CLI::App* command : {&nearest, &analogy, &eval}) {
    command->add_option("--among", options.among, "Look only at so many of the first words")
        ->check(Between(1, INT32_MAX));
    AddThreads(*command, options.threads);
  }
}

int Main(int argc, char** argv) {
  CLI::App app("Trains word vectors with Sluice, and puts them to use.", "sluice-word2vec");
  app.set_version_flag("--version", "sluice-word2vec " + DescribeVersion());
  app.require_subcommand(1);
  Command command;
  CLI::App& train = *app.add_subcommand("train", "Train vectors on a text");
  TrainFlags flags(train);
  train.callback([&] { command = std::bind_front(TrainCommand, flags.Parsed()); });
  UseOptions use;
  AddUseCommands(app, use, command);

  const auto arguments = WithoutOriginalFlags({argv + 1, argv + argc});
  if (!arguments.ok()) return Fail(arguments.status().message(), kBadUsage);
  try {
    app.parse(std::vector(arguments->rbegin(), arguments->rend()));
  } catch (const CLI::Success& help_or_version) {
    return app.exit(help_or_version);
  } catch (const CLI::ParseError& error) {
    return Fail(absl::StrCat(error.what(), "\nRun with --help for the usage."), kBadUsage);
  }
  const absl::Status status = command({.results = std::cout,
                                       .messages = std::cerr,
                                       .messages_go_to_terminal = isatty(STDERR_FILENO) != 0});
  if (!status.ok())
    return Fail(status.message(), absl::IsCancelled(status) ? kInterrupted : kBadInput);
  return std::cout.flush() ? 0 : Fail("the results could not be written to stdout", kBadInput);
}

}  // namespace
}  // namespace sluice::word2vec

int main(int argc, char** argv) {
  try {
    return sluice::word2vec::Main(argc, argv);
  } catch (const std::bad_alloc&) {
    return sluice::word2vec::Fail("out of memory", sluice::word2vec::kBadInput);
  } catch (const std::exception& error) {
    return sluice::word2vec::Fail(error.what(), sluice::word2vec::kBadInput);
  }
}
