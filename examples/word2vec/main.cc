// The command line of sluice-word2vec.

#include <unistd.h>

#include <cstdint>
#include <exception>
#include <iostream>
#include <string>
#include <type_traits>

#include <CLI/CLI.hpp>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>

#include "word2vec/train.h"

namespace word2vec {
namespace {

constexpr int kBadInput = 1;
constexpr int kBadUsage = 2;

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

// The flags of `train`. Each writes straight into the options of the recipes that have it.
class TrainFlags {
 public:
  explicit TrainFlags(CLI::App& command) : command_(command) {
    command.add_option("TEXT", options_.text, "Words split by white space, a sentence to a line")
        ->required();
    command.add_option("-o,--output", options_.output, "The vectors: binary if *.bin, else text")
        ->required();
    command.add_option("--recipe", recipe_, "sgns is fast; basic is TensorFlow's word2vec_basic")
        ->check(CLI::IsMember({"sgns", "basic"}))
        ->capture_default_str();
    command.add_option("--threads", options_.session.threads, "Default: one for each core")
        ->check(Between(0, 1024));
    command.add_flag("--log-placement", options_.session.log_placement, "Print each node's device");

    AddShared("--dimensions", "Numbers in a vector", sgns_.dimensions, basic_.dimensions, 1,
              100'000);
    AddShared("--negatives", "Words drawn to contrast with", sgns_.sampling.negatives,
              basic_.negatives, 1, 1000);
    AddShared("--learning-rate", "At the start", sgns_.learning_rate, basic_.learning_rate, 1e-9,
              1e9);
    AddShared("--seed", "With one thread, it fixes the result", sgns_.seed, basic_.seed, 0,
              UINT32_MAX);

    Add("sgns", "--epochs", "Passes over the text", sgns_.epochs, 1, 1'000'000);
    Add("sgns", "--window", "The farthest context word", sgns_.sampling.window, 1, 100);
    Add("sgns", "--min-count", "Drop rarer words", sgns_.min_count, 1, INT32_MAX);
    Add("sgns", "--subsample", "Thin out words with a larger share of the text; 0 keeps all",
        sgns_.sampling.subsample, 0, 1);
    Add("basic", "--steps", "Batches to train on", basic_.steps, 1, INT32_MAX);
  }

  // Throws, as CLI11 does, if a flag does not belong to the chosen recipe.
  TrainOptions Parsed() {
    const bool is_basic = recipe_ == "basic";
    for (const CLI::Option* flag : command_.get_options()) {
      if (flag->count() > 0 && flag->get_group() == GroupOf(is_basic ? "sgns" : "basic")) {
        throw CLI::ValidationError(flag->get_name(),
                                   "--recipe " + recipe_ + " has no such setting");
      }
    }
    options_.recipe = sgns_;
    if (is_basic) options_.recipe = basic_;
    return options_;
  }

 private:
  static std::string GroupOf(const std::string& recipe) { return "For --recipe " + recipe; }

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
  SgnsOptions sgns_;
  BasicOptions basic_;
};

int Main(int argc, char** argv) {
  CLI::App app("Trains word vectors with Sluice.", "sluice-word2vec");
  app.set_version_flag("--version", "sluice-word2vec " SLUICE_VERSION);
  app.require_subcommand(1);
  TrainFlags flags(*app.add_subcommand("train", "Train vectors on a text"));
  TrainOptions options;
  try {
    app.parse(argc, argv);
    options = flags.Parsed();
  } catch (const CLI::Success& help_or_version) {
    return app.exit(help_or_version);
  } catch (const CLI::ParseError& error) {
    return Fail(absl::StrCat(error.what(), "\nRun with --help for the usage."), kBadUsage);
  }
  const absl::Status status =
      TrainCommand(options, {.results = std::cout,
                             .messages = std::cerr,
                             .messages_go_to_terminal = isatty(STDERR_FILENO) != 0});
  return status.ok() ? 0 : Fail(status.message(), kBadInput);
}

}  // namespace
}  // namespace word2vec

int main(int argc, char** argv) {
  try {
    return word2vec::Main(argc, argv);
  } catch (const std::bad_alloc&) {
    return word2vec::Fail("out of memory", word2vec::kBadInput);
  } catch (const std::exception& error) {
    return word2vec::Fail(error.what(), word2vec::kBadInput);
  }
}
