// Writing small Paddle configs, and running them.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include <absl/strings/str_format.h>
#include <absl/strings/str_join.h>

#include "sluice/gradients.h"
#include "sluice/graph_io.h"
#include "tests/test_kit.h"

namespace sluice::testing::paddle {

// `rest` is more fields, as text.
inline std::string Layer(const std::string& name, const std::string& type, int64_t size,
                         const std::string& rest = "") {
  return absl::StrFormat("layers { name: '%s' type: '%s' size: %d %s }\n", name, type, size, rest);
}
inline std::string Data(const std::string& name, int64_t size) { return Layer(name, "data", size); }

inline std::string In(const std::string& layer, const std::string& parameter = "",
                      const std::string& rest = "") {
  return absl::StrFormat(" inputs { input_layer_name: '%s' input_parameter_name: '%s' %s } ", layer,
                         parameter, rest);
}

inline std::string Projection(const std::string& type, int64_t from, int64_t to,
                              const std::string& rest = "") {
  return absl::StrFormat("proj_conf { type: '%s' input_size: %d output_size: %d %s }", type, from,
                         to, rest);
}

inline std::string Parameter(const std::string& name, const Shape& shape,
                             const std::string& rest = "") {
  return absl::StrFormat("parameters { name: '%s' size: %d dims: [%s] %s }\n", name,
                         shape.num_elements(), absl::StrJoin(shape.dims(), ", "), rest);
}

using Feeds = std::vector<std::pair<Name, Tensor>>;

inline Tensor Column(absl::Span<const float> values) {
  return Floats({std::ssize(values), 1}, values);
}

// The passes have tests of their own, and would take most of the time.
inline const SessionOptions& Plainly() {
  static const SessionOptions& options = *new SessionOptions{.threads = 1, .optimize = false};
  return options;
}

inline absl::StatusOr<Tensor> Fetch(const Session& session, const Feeds& feeds, const Name& name) {
  SLUICE_ASSIGN_OR_RETURN(const std::vector<Tensor> fetched, session.Run(feeds, {name}));
  return fetched.front();
}

inline absl::StatusOr<Session> Open(const std::string& config) {
  SLUICE_ASSIGN_OR_RETURN(Graph graph, ParseGraph(config));
  return Session::Create(std::move(graph), Plainly());
}

inline absl::StatusOr<Tensor> Fetch(const std::string& config, const Feeds& feeds,
                                    const Name& name = "y") {
  SLUICE_ASSIGN_OR_RETURN(const Session session, Open(config));
  return Fetch(session, feeds, name);
}

// Of the sum of layer "y".
inline absl::StatusOr<Tensor> GradientBy(const std::string& name, const std::string& config,
                                         const Feeds& feeds) {
  SLUICE_ASSIGN_OR_RETURN(Graph graph, ParseGraph(config));
  const GraphBuilder builder(std::move(graph));
  const Output x = builder.FindOutput(name);
  const Output gradient = ToDense(AddGradients(builder.FindOutput("y"), {x}).front(), x);
  SLUICE_ASSIGN_OR_RETURN(const Session session, Session::Create(builder, Plainly()));
  return Fetch(session, feeds, gradient);
}

// Compares the slope of y's sum along a random direction of the first feed with a difference.
inline void ExpectGradientOfFirstFeed(const std::string& config, Feeds feeds) {
  constexpr float kStep = 2e-3;
  const Tensor at = feeds.front().second;
  const Tensor direction = Random<float>(at.shape());
  ASSERT_OK_AND_ASSIGN(const Tensor gradient, GradientBy(feeds.front().first.text, config, feeds));
  double slope = 0;
  for (int i = 0; i < at.size(); ++i) {
    slope += gradient.values<float>()[i] * direction.values<float>()[i];
  }
  ASSERT_OK_AND_ASSIGN(const Session session, Open(config));
  double difference = 0;
  for (const float step : {kStep, -kStep}) {
    Tensor& moved = feeds.front().second = at;
    for (int i = 0; i < at.size(); ++i) {
      moved.mutable_values<float>()[i] += step * direction.values<float>()[i];
    }
    ASSERT_OK_AND_ASSIGN(const Tensor y, Fetch(session, feeds, "y"));
    for (const float value : y.values<float>()) difference += value / (2.0 * step);
  }
  EXPECT_NEAR(slope, difference, 2e-3 * (1 + std::abs(difference)));
}

}  // namespace sluice::testing::paddle
