#include "word2vec/sgns/row_exchange.h"

#include <algorithm>
#include <mutex>
#include <numeric>
#include <vector>

#include <Eigen/Core>

#include "sluice/kernel.h"
#include "sluice/op.h"

namespace word2vec {
namespace {

using sluice::Dim;
using sluice::kUnknownDim;
using sluice::Tensor;
using Row = Eigen::Map<Eigen::VectorXf>;
using ConstRow = Eigen::Map<const Eigen::VectorXf>;

// Both ops take the table and what it was. The rest are ids and their rows' changes.
enum ExchangeInput : uint8_t { kTable, kBefore, kIds, kChanges };

absl::Status ExchangeShape(sluice::ShapeContext& c) {
  SLUICE_ASSIGN_OR_RETURN(const auto table, c.input(kTable, sluice::Rank::Exactly(2)));
  if (!Merge(table, c.input(kBefore))) return sluice::InvalidArgument("the tables differ in shape");
  if (c.num_outputs() > 0) {
    SLUICE_RETURN_IF_ERROR(c.set_output(0, {kUnknownDim}));
    return c.set_output(1, {kUnknownDim, table.dim(1)});
  }
  SLUICE_ASSIGN_OR_RETURN(const auto ids, c.input(kIds, sluice::Rank::Exactly(1)));
  if (Merge(c.input(kChanges), {ids.dim(0), table.dim(1)})) return absl::OkStatus();
  return sluice::InvalidArgument("changes must have a row for each id");
}

absl::Status FindChangedRows(sluice::KernelContext& c) {
  const Dim width = c.input(kTable).dim(1);
  const float* const now = c.input(kTable).values<float>().data();
  const float* const before = c.input(kBefore).values<float>().data();
  std::vector<int32_t> ids;
  for (int32_t id = 0; id < c.input(kTable).dim(0); ++id) {
    if (!std::equal(now + (id * width), now + ((id + 1) * width), before + (id * width))) {
      ids.push_back(id);
    }
  }
  c.SetOutput(0, Tensor::Vector<int32_t>(ids));
  SLUICE_ASSIGN_OR_RETURN(Tensor* const output,
                          c.AllocateOutputOfShape(1, {std::ssize(ids), width}));
  float* const changes = output->mutable_values<float>().data();
  c.ParallelFor(std::ssize(ids), width, [&](int64_t i, int64_t end) {
    for (; i < end; ++i) {
      Row(changes + (i * width), width) =
          ConstRow(now + (ids[i] * width), width) - ConstRow(before + (ids[i] * width), width);
    }
  });
  return absl::OkStatus();
}

// Each task moves a frequent word most of the way, so the sum of their changes would overshoot;
// their mean would undo most of what was learnt of a rare one. So the sum is scaled by how alike
// they are: changes at right angles add up, and equal ones count once.
void MergeInto(Row row, const ConstRow& before, absl::Span<const float* const> changes) {
  row.setZero();
  float squares = 0;
  for (const float* values : changes) {
    const ConstRow change(values, row.size());
    row += change;
    squares += change.squaredNorm();
  }
  const float square_of_sum = row.squaredNorm();
  row = before + row * (square_of_sum > squares ? squares / square_of_sum : 1);
}

absl::Status MergeRows(sluice::KernelContext& c, const sluice::VariableView& table) {
  const Dim num_rows = table.shape.dim(0);
  const Dim width = table.shape.dim(1);
  const absl::Span<const int32_t> ids = c.input(kIds).values<int32_t>();
  if (std::ranges::any_of(ids, [&](int32_t id) { return id < 0 || id >= num_rows; })) {
    return sluice::InvalidArgument("an id is not one of the table's %d rows", num_rows);
  }
  // A counting sort, after which row r's changes are from starts[r] to starts[r + 1].
  std::vector<int64_t> starts(num_rows + 2);
  for (const int32_t id : ids) ++starts[id + 2];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  std::vector<const float*> changes(ids.size());
  for (int64_t i = 0; i < std::ssize(ids); ++i) {
    changes[starts[ids[i] + 1]++] = c.input(kChanges).values<float>().data() + (i * width);
  }
  const float* const before = c.input(kBefore).values<float>().data();
  c.ParallelFor(num_rows, 4 * width, [&](int64_t r, int64_t end) {
    for (; r < end; ++r) {
      if (starts[r] == starts[r + 1]) continue;
      MergeInto({table.values<float>().data() + (r * width), width}, {before + (r * width), width},
                absl::MakeConstSpan(changes).subspan(starts[r], starts[r + 1] - starts[r]));
    }
  });
  return absl::OkStatus();
}

void RegisterRowExchange() {
  sluice::GlobalOps().Add({
      .name = "ChangedRows",
      .inputs = {"table: float", "before: float"},
      .outputs = {"ids: int32", "changes: float"},
      .shape = ExchangeShape,
  });
  sluice::GlobalOps().Add({
      .name = "MergeRows",
      .inputs = {"table: Ref(float)", "before: float", "ids: int32", "changes: float"},
      .shape = ExchangeShape,
  });
  sluice::GlobalKernels().Add("ChangedRows", FindChangedRows);
  sluice::GlobalKernels().Add("MergeRows", [](sluice::KernelContext& c) {
    return c.UpdateVariables({}, [&](auto variables) { return MergeRows(c, variables[kTable]); });
  });
}

}  // namespace

sluice::Operation ExchangeRows(const sluice::Cluster& cluster, const sluice::Output& table,
                               const sluice::Output& before) {
  static std::once_flag registered;
  std::call_once(registered, RegisterRowExchange);
  const sluice::Operation changed = sluice::AddOp("ChangedRows", {table, before});
  return sluice::AddOp("MergeRows", {table, before, AllGather(cluster, changed.output(0)),
                                     AllGather(cluster, changed.output(1))});
}

}  // namespace word2vec
