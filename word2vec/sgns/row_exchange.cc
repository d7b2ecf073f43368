#include "word2vec/sgns/row_exchange.h"

#include <algorithm>
#include <iterator>
#include <mutex>
#include <utility>
#include <vector>

#include <Eigen/Core>

#include "sluice/kernel.h"
#include "sluice/op.h"
#include "sluice/ops.h"

namespace sluice::word2vec {
namespace {

using Row = Eigen::Map<Eigen::VectorXf>;
using ConstRow = Eigen::Map<const Eigen::VectorXf>;

// Both ops take the table, what the tasks last agreed that it was, and ids of its rows.
enum ExchangeInput : uint8_t { kTable, kAgreed, kIds, kChanges };

absl::Status ExchangeShape(ShapeContext& c) {
  SLUICE_ASSIGN_OR_RETURN(const auto table, c.input(kTable, Rank::Exactly(2)));
  SLUICE_ASSIGN_OR_RETURN(const auto ids, c.input(kIds, Rank::Exactly(1)));
  if (!Merge(table, c.input(kAgreed))) return InvalidArgument("the tables differ in shape");
  if (c.num_outputs() > 0) {
    SLUICE_RETURN_IF_ERROR(c.set_output(0, {kUnknownDim}));
    return c.set_output(1, {kUnknownDim, table.dim(1)});
  }
  if (Merge(c.input(kChanges), {ids.dim(0), table.dim(1)})) return absl::OkStatus();
  return InvalidArgument("changes must have a row for each id");
}

absl::StatusOr<absl::Span<const int32_t>> ReadIds(const KernelContext& c, Dim num_rows) {
  const absl::Span<const int32_t> ids = c.input(kIds).values<int32_t>();
  if (std::ranges::all_of(ids, [&](int32_t id) { return id >= 0 && id < num_rows; })) return ids;
  return InvalidArgument("an id is not one of the table's %d rows", num_rows);
}

absl::Status FindChangedRows(KernelContext& c) {
  SLUICE_ASSIGN_OR_RETURN(const auto candidates, ReadIds(c, c.input(kTable).dim(0)));
  const Dim width = c.input(kTable).dim(1);
  const auto row = [&](ExchangeInput table, int32_t id) {
    return ConstRow(c.input(table).values<float>().data() + (id * width), width);
  };
  std::vector<int32_t> ids;
  std::ranges::copy_if(candidates, std::back_inserter(ids),
                       [&](int32_t id) { return row(kTable, id) != row(kAgreed, id); });
  c.SetOutput(0, Tensor::Vector<int32_t>(ids));
  SLUICE_ASSIGN_OR_RETURN(Tensor* const output,
                          c.AllocateOutputOfShape(1, {std::ssize(ids), width}));
  float* const changes = output->mutable_values<float>().data();
  c.ParallelFor(std::ssize(ids), width, [&](int64_t i, int64_t end) {
    for (; i < end; ++i)
      Row(changes + (i * width), width) = row(kTable, ids[i]) - row(kAgreed, ids[i]);
  });
  return absl::OkStatus();
}

// Each task moves a frequent word most of the way, so the sum of their changes would overshoot;
// their mean would undo most of what was learnt of a rare one. So the sum is scaled by how alike
// they are: changes at right angles add up, and equal ones count less than twice, past
// which each overshoot would be larger than the last.
void MergeInto(Row row, Row agreed, absl::Span<const float* const> changes) {
  constexpr float kMostCount = 1.5;
  row.setZero();
  float squares = 0;
  for (const float* values : changes) {
    const ConstRow change(values, row.size());
    row += change;
    squares += change.squaredNorm();
  }
  const float square_of_sum = row.squaredNorm();
  const float allowed = kMostCount * squares;
  agreed += row * (square_of_sum > allowed ? allowed / square_of_sum : 1);
  row = agreed;
}

absl::Status MergeRows(KernelContext& c, absl::Span<const VariableView> tables) {
  SLUICE_ASSIGN_OR_RETURN(const auto ids, ReadIds(c, tables[kTable].shape.dim(0)));
  const Dim width = tables[kTable].shape.dim(1);
  const auto row = [&](ExchangeInput table, int32_t id) {
    return Row(tables[table].values<float>().data() + (id * width), width);
  };
  // By id and then by task, so that all tasks add in one order.
  std::vector<std::pair<int32_t, const float*>> changes(ids.size());
  for (int64_t i = 0; i < std::ssize(ids); ++i) {
    changes[i] = {ids[i], c.input(kChanges).values<float>().data() + (i * width)};
  }
  std::ranges::stable_sort(changes, {}, [](const auto& change) { return change.first; });
  c.ParallelFor(std::ssize(changes), 4 * width, [&](int64_t i, int64_t end) {
    std::vector<const float*> of_row;
    for (; i < end; ++i) {
      const int32_t id = changes[i].first;
      if (i > 0 && changes[i - 1].first == id) continue;
      of_row.clear();
      for (size_t j = i; j < changes.size() && changes[j].first == id; ++j) {
        of_row.push_back(changes[j].second);
      }
      MergeInto(row(kTable, id), row(kAgreed, id), of_row);
    }
  });
  return absl::OkStatus();
}

void RegisterRowExchange() {
  GlobalOps().Add({
      .name = "ChangedRows",
      .inputs = {"table: float", "agreed: float", "candidates: int32"},
      .outputs = {"ids: int32", "changes: float"},
      .shape = ExchangeShape,
  });
  GlobalOps().Add({
      .name = "MergeRows",
      .inputs = {"table: Ref(float)", "agreed: Ref(float)", "ids: int32", "changes: float"},
      .shape = ExchangeShape,
  });
  GlobalKernels().Add("ChangedRows", FindChangedRows);
  GlobalKernels().Add("MergeRows", [](KernelContext& c) {
    return c.UpdateVariables({.num_variables = 2},
                             [&](auto tables) { return MergeRows(c, tables); });
  });
}

}  // namespace

RowExchange AddRowExchange(const Cluster& cluster, const Output& table, const Output& rows) {
  static std::once_flag registered;
  std::call_once(registered, RegisterRowExchange);
  const GraphBuilder graph = table.graph();
  const Output agreed =
      graph.Named("agreed")
          .AddOp("VariableV2", {}, {{"dtype", table.dtype()}, {"shape", PartialShape::Unknown()}})
          .output();
  const auto set_agreed = [&](const Output& value) {
    return AddOp("Assign", {agreed, value}, {{"validate_shape", false}});
  };
  const Operation changed = AddOp("ChangedRows", {table, agreed, rows});
  return {
      .start = set_agreed(table),
      .merge = AddOp("MergeRows", {table, agreed, AllGather(cluster, changed.output(0)),
                                   AllGather(cluster, changed.output(1))}),
      .finish = set_agreed(Zeros(graph, {0})),
  };
}

// By Zipf's law, each doubling of the rows halves their use.
int32_t RowsDueAfter(int64_t round) {
  constexpr int32_t kRowsOfEveryRound = 1024;
  constexpr int64_t kLongestWait = 32;
  const int64_t wait = round & -round;
  return wait < kLongestWait ? kRowsOfEveryRound * wait : INT32_MAX;
}

}  // namespace sluice::word2vec
