// How Paddle lays out a batch: rows without padding, which `starts` cut into sequences.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "sluice/graph_builder.h"

namespace sluice::internal::paddle {

struct Layout {
  std::string origin;  // The layer that settled how many rows there are.
  // Not valid where the rows are not sequences, or not nested ones.
  Output starts = {};
  Output sub_starts = {};
};

// What a layer gives.
struct Batch {
  Output values;  // float32 [rows, size], or for ids int32 [rows].
  Layout layout;
};

// Consecutive runs of rows, none of them empty. Each method adds nodes, which give int32.
class Runs {
 public:
  // `starts` has the first row of each run, and then the number of rows.
  explicit Runs(Output starts) : starts_(std::move(starts)) {}

  const Output& starts() const { return starts_; }
  Output Count() const;
  Output RowCount() const;

  // For each run.
  Output Begins() const;
  Output Ends() const;
  Output Lengths() const;

  // For each row.
  Output Rows() const;
  Output RunOfRows() const;

  struct Places {
    Output run;
    Output step;    // Within the run.
    Output length;  // Of the run.
  };
  Places PlacesOfRows() const;

  // The starts of these runs, counted in the `finer` runs that they consist of.
  Output StartsIn(const Runs& finer) const;

 private:
  Output starts_;
};

// `x`, in a run in which all of `condition` holds. Another run fails with `rule` and `evidence`.
Output Checked(const Output& x, const Output& condition, const std::string& rule,
               std::vector<Operand> evidence);

// What a user has fed as starts, checked for all but the number of rows.
Output CheckedStarts(const Output& fed);

}  // namespace sluice::internal::paddle
