// sluice._words, which has word vectors. It is a module of its own since it needs libraries, for
// archives and for Unicode, that a program which only runs a model need not load.
#include <exception>
#include <sstream>

#include <absl/strings/str_split.h>

#include "bindings/python/native/arrays.h"
#include "bindings/python/native/module.h"
#include "sluice/word_vectors.h"

namespace sluice::python {
namespace {

using Words = std::vector<std::string>;
using Neighbours = std::vector<std::pair<int32_t, float>>;

// Of what the library prints, which is mostly progress.
void KeepWarningsAmong(const std::ostringstream& messages) {
  constexpr absl::string_view kMark = "warning: ";
  const std::string text = messages.str();
  for (const absl::string_view line : absl::StrSplit(text, '\n')) {
    if (const size_t at = line.find(kMark); at != absl::string_view::npos) {
      KeepWarning(line.substr(at + kMark.size()));
    }
  }
}

// A training, which runs without the GIL and takes that to call Python. An exception from there,
// KeyboardInterrupt among them, ends the training, and is raised in the place of its error.
class Training {
 public:
  Training(WordTrainingOptions options, const nb::callable& on_progress)
      : options_(std::move(options)) {
    options_.messages = &messages_;
    options_.keep_going = [&](double done) { return CallPython([&] { on_progress(done); }); };
  }

  WordVectors OnFiles(const std::vector<std::filesystem::path>& texts) {
    return Run([&] { return WordVectors::Train(texts, options_); });
  }

  // `next` gives None after the last sentence.
  WordVectors OnSentences(const nb::callable& next) {
    const auto next_sentence = [&]() -> absl::StatusOr<std::optional<Words>> {
      std::optional<Words> sentence;
      if (CallPython([&] { sentence = nb::cast<std::optional<Words>>(next()); })) return sentence;
      return absl::CancelledError();
    };
    return Run([&] { return WordVectors::TrainOnSentences(next_sentence, options_); });
  }

 private:
  bool CallPython(absl::FunctionRef<void()> call) {
    const nb::gil_scoped_acquire acquired;
    try {
      if (PyErr_CheckSignals() != 0) throw nb::python_error();
      if (!exception_) call();
    } catch (...) {
      exception_ = std::current_exception();
    }
    return !exception_;
  }

  WordVectors Run(absl::FunctionRef<absl::StatusOr<WordVectors>()> train) {
    absl::StatusOr<WordVectors> trained;
    WithoutGil([&] {
      trained = train();
      KeepWarningsAmong(messages_);
      return absl::OkStatus();
    });
    if (exception_) std::rethrow_exception(exception_);
    return Check(std::move(trained));
  }

  WordTrainingOptions options_;
  std::ostringstream messages_;
  std::exception_ptr exception_;
};

WordVectors LoadVectors(const std::filesystem::path& path) {
  return WithoutGil([&] {
    std::ostringstream messages;
    absl::StatusOr<WordVectors> loaded = WordVectors::Load(path, &messages);
    KeepWarningsAmong(messages);
    return loaded;
  });
}

Neighbours NearestTo(const WordVectors& vectors, nb::handle query, int64_t count, int64_t among) {
  const Tensor row = CopyArray(query, DType::kFloat);
  const auto rows =
      WithoutGil([&] { return vectors.NearestToVectors(row, {.count = count, .among = among}); });
  Neighbours neighbours;
  for (const auto [id, cosine] : rows.at(0)) neighbours.emplace_back(id, cosine);
  return neighbours;
}

void BindTrainingOptions(nb::module_& module) {
  using Options = WordTrainingOptions;
  nb::class_<Options>(module, "Options")
      .def(nb::init<>())
      .def_rw("dimensions", &Options::dimensions)
      .def_rw("window", &Options::window)
      .def_rw("sets", &Options::sets)
      .def_rw("cbow", &Options::cbow)
      .def_rw("negatives", &Options::negatives)
      .def_rw("hierarchical", &Options::hierarchical)
      .def_rw("subsample", &Options::subsample)
      .def_rw("learning_rate", &Options::learning_rate)
      .def_rw("epochs", &Options::epochs)
      .def_rw("seed", &Options::seed)
      .def_rw("threads", &Options::threads)
      .def_rw("min_count", &Options::min_count)
      .def_rw("max_vocab", &Options::max_vocab)
      .def_rw("normalize", &Options::normalize)
      .def_rw("subwords", &Options::subwords)
      .def_rw("continue_from", &Options::continue_from)
      .def_rw("field", &Options::field)
      .def_rw("separator", &Options::separator);
}

void BindVectors(nb::module_& module) {
  nb::class_<WordVectors>(module, "Vectors")
      .def_static("train_on_files",
                  [](const std::vector<std::filesystem::path>& texts,
                     const WordTrainingOptions& options, const nb::callable& on_progress) {
                    return Training(options, on_progress).OnFiles(texts);
                  })
      .def_static("train_on_sentences",
                  [](const nb::callable& next, const WordTrainingOptions& options,
                     const nb::callable& on_progress) {
                    return Training(options, on_progress).OnSentences(next);
                  })
      .def_static("load", LoadVectors)
      .def("save",
           [](const WordVectors& vectors, const std::filesystem::path& path) {
             WithoutGil([&] { return vectors.Save(path); });
           })
      .def("words",
           [](const WordVectors& vectors) {
             nb::list words;
             for (const std::string& word : vectors.words()) words.append(ToText(word));
             return words;
           })
      .def("dimensions", &WordVectors::dimensions)
      .def("table",
           [](const WordVectors& vectors) {
             return ToReadOnlyArray(WithoutGil([&] { return vectors.Table(); }));
           })
      .def("find", &WordVectors::Find)
      .def("vector", [](const WordVectors& vectors,
                        const std::string& word) { return ToArray(Check(vectors.Vector(word))); })
      .def("sentence_vector",
           [](const WordVectors& vectors, const std::string& text) {
             return ToArray(Check(vectors.SentenceVector(text)));
           })
      .def("nearest", NearestTo);
}

}  // namespace
}  // namespace sluice::python

// NOLINTNEXTLINE: the macro's own code.
NB_MODULE(_words, module) {
  sluice::python::ImportNumPy();
  sluice::python::BindTrainingOptions(module);
  sluice::python::BindVectors(module);
}
