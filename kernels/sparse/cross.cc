// Kernels that cross features: for each row, every way to take one value from each column.
#include <limits>
#include <optional>

#include "core/words.h"
#include "kernels/kernel_kit.h"
#include "kernels/ragged/ragged.h"
#include "kernels/sparse/registration.h"
#include "kernels/sparse/sparse.h"
#include "kernels/text/hashes.h"

namespace sluice::internal {
namespace {

constexpr const char* kCrossSeparator = "_X_";

struct Column {
  RowSplits splits;
  Tensor values;  // Strings or int64.
  bool is_dense = false;
};
using Columns = std::vector<Column>;

absl::Status AddSparseColumn(const KernelContext& c, int first, int step, Columns& columns) {
  SLUICE_ASSIGN_OR_RETURN(const Sparse given, Sparse::FromInputs(c, first, step));
  SLUICE_RETURN_IF_ERROR(given.points.CheckInside({given.shape[0]}, InputName(c, first)));
  SLUICE_ASSIGN_OR_RETURN(const Sparse x, given.Take(given.points.Along({0}).SortedOrder()));
  Places rows(x.points.size());
  for (int64_t i = 0; i < x.points.size(); ++i) rows[i] = x.points[i][0];
  SLUICE_ASSIGN_OR_RETURN(RowSplits splits, RowSplits::FromRowOfEachItem(rows, x.shape[0]));
  columns.push_back({std::move(splits), x.values});
  return absl::OkStatus();
}

absl::Status AddDenseColumn(const Tensor& x, Columns& columns) {
  SLUICE_ASSIGN_OR_RETURN(RowSplits splits, RowSplits::Uniform(x.dim(0), x.dim(1)));
  columns.push_back({std::move(splits), x, /*is_dense=*/true});
  return absl::OkStatus();
}

absl::Status AddRaggedColumn(const KernelContext& c, int first, int step, Columns& columns) {
  SLUICE_ASSIGN_OR_RETURN(RowSplits splits,
                          RowSplits::FromInput(c, first + step, c.input(first).size()));
  columns.push_back({std::move(splits), c.input(first)});
  return absl::OkStatus();
}

int CountOfInputs(const KernelContext& c, const char* types) {
  return static_cast<int>(AttrOf<std::vector<DType>>(c, types).size());
}

absl::StatusOr<Columns> SparseThenDenseColumns(const KernelContext& c) {
  const int sparse = CountOfInputs(c, "sparse_types");
  Columns columns;
  for (int i = 0; i < sparse; ++i) SLUICE_RETURN_IF_ERROR(AddSparseColumn(c, i, sparse, columns));
  for (int i = 0; i < CountOfInputs(c, "dense_types"); ++i) {
    SLUICE_RETURN_IF_ERROR(AddDenseColumn(c.input((3 * sparse) + i), columns));
  }
  return columns;
}

absl::StatusOr<Columns> ColumnsInGivenOrder(const KernelContext& c) {
  const int ragged = CountOfInputs(c, "ragged_values_types");
  const int sparse = CountOfInputs(c, "sparse_values_types");
  int next_ragged = 0;
  int next_sparse = 2 * ragged;
  int next_dense = next_sparse + (3 * sparse);
  Columns columns;
  for (const char kind : AttrOf<std::string>(c, "input_order")) {
    if (kind == 'R') SLUICE_RETURN_IF_ERROR(AddRaggedColumn(c, next_ragged++, ragged, columns));
    if (kind == 'S') SLUICE_RETURN_IF_ERROR(AddSparseColumn(c, next_sparse++, sparse, columns));
    if (kind == 'D') SLUICE_RETURN_IF_ERROR(AddDenseColumn(c.input(next_dense++), columns));
  }
  return columns;
}

class Crosses {
 public:
  static absl::StatusOr<Crosses> Of(absl::StatusOr<Columns> columns) {
    Crosses crosses;
    SLUICE_ASSIGN_OR_RETURN(crosses.columns_, std::move(columns));
    const int64_t rows = crosses.columns_.empty() ? 0 : crosses.columns_.front().splits.rows();
    for (const Column& column : crosses.columns_) {
      if (column.splits.rows() == rows) continue;
      return InvalidArgument("one column has %s, and another %d", CountOf(rows, "row"),
                             column.splits.rows());
    }
    for (int64_t row = 0; row < rows; ++row) {
      int64_t count = 1;
      for (const Column& column : crosses.columns_) {
        count = MultiplyDims(count, column.splits.length(row));
      }
      crosses.splits_.AddRow(count);
    }
    return crosses;
  }

  // Sets the outputs to a ragged tensor of the crosses if there are two, or else a sparse one.
  absl::Status SetOutputs(KernelContext& c, absl::StatusOr<Tensor> values) const {
    SLUICE_RETURN_IF_ERROR(values);
    if (c.num_outputs() == 2) {
      c.SetOutput(0, *std::move(values));
      return SetOutput(c, 1, splits_.ToTensor(OutputType(c, 1)));
    }
    SLUICE_ASSIGN_OR_RETURN(const Sparse sparse,
                            (Ragged{{splits_}, *std::move(values)}.ToSparse()));
    return sparse.SetOutputs(c);
  }

  absl::StatusOr<Tensor> Joined(const std::string& separator) const {
    SLUICE_ASSIGN_OR_RETURN(Tensor joined, Tensor::Allocate(DType::kString, {splits_.items()}));
    auto* const texts = MutableElements<std::string>(joined);
    for (const Column& column : columns_) {
      const absl::Span<const std::string> strings = column.values.values<std::string>();
      ForEachChoice(column, [&](int64_t cross, int64_t item) {
        if (&column != columns_.data()) texts[cross] += separator;
        texts[cross] += strings.empty() ? std::to_string(Elements<int64_t>(column.values)[item])
                                        : strings[item];
      });
    }
    return joined;
  }

  // Without a `seed`, the hash of the first column's value is the start.
  absl::StatusOr<Tensor> Hashed(absl::FunctionRef<uint64_t(const Column&, int64_t)> hash_of,
                                std::optional<uint64_t> seed, int64_t buckets) const {
    SLUICE_ASSIGN_OR_RETURN(Tensor hashed, Tensor::Allocate(DType::kUInt64, {splits_.items()}));
    const absl::Span<uint64_t> hashes = hashed.mutable_values<uint64_t>();
    std::ranges::fill(hashes, seed.value_or(0));
    for (const Column& column : columns_) {
      std::vector<uint64_t> own(column.values.size());
      for (int64_t item = 0; item < std::ssize(own); ++item) own[item] = hash_of(column, item);
      const bool starts = !seed && &column == columns_.data();
      ForEachChoice(column, [&](int64_t cross, int64_t item) {
        hashes[cross] = starts ? own[item] : JoinFingerprints(hashes[cross], own[item]);
      });
    }
    for (uint64_t& hash : hashes)
      hash %= buckets > 0 ? buckets : std::numeric_limits<int64_t>::max();
    return hashed.Cast(DType::kInt64);
  }

 private:
  // Tells for each cross which item of `column` it has. Later columns vary faster.
  void ForEachChoice(const Column& column, absl::FunctionRef<void(int64_t, int64_t)> visit) const {
    for (int64_t row = 0; row < splits_.rows(); ++row) {
      if (splits_.length(row) == 0) continue;
      int64_t repeats = 1;
      for (const Column* later = &columns_.back(); later != &column; --later) {
        repeats *= later->splits.length(row);
      }
      for (int64_t i = 0; i < splits_.length(row); ++i) {
        visit(splits_.start(row) + i,
              column.splits.start(row) + (i / repeats % column.splits.length(row)));
      }
    }
  }

  Columns columns_;
  RowSplits splits_;
};

// An integer stands for itself.
uint64_t PlainHash(const Column& column, int64_t item) {
  if (column.values.dtype() == DType::kInt64) return Elements<int64_t>(column.values)[item];
  return FingerprintOf(Elements<std::string>(column.values)[item]);
}

// TensorFlow hashes only the low four bytes of an integer, and models depend on the result.
absl::string_view BytesToHash(const Tensor& values, int64_t item) {
  if (values.dtype() == DType::kString) return Elements<std::string>(values)[item];
  return {static_cast<const char*>(Elements(values) + item), 4};
}

// The form whose attrs say how to hash.
absl::Status Cross(KernelContext& c, absl::StatusOr<Columns> columns) {
  SLUICE_ASSIGN_OR_RETURN(const Crosses crosses, Crosses::Of(std::move(columns)));
  if (OutputType(c, c.num_outputs() - 2) == DType::kString) {
    return crosses.SetOutputs(c, crosses.Joined(kCrossSeparator));
  }
  return crosses.SetOutputs(c, crosses.Hashed(PlainHash, AttrOf<int64_t>(c, "hash_key"),
                                              AttrOf<int64_t>(c, "num_buckets")));
}

absl::Status CrossWithSeparator(KernelContext& c) {
  SLUICE_ASSIGN_OR_RETURN(const Crosses crosses, Crosses::Of(SparseThenDenseColumns(c)));
  return crosses.SetOutputs(c, crosses.Joined(c.input(c.num_inputs() - 1).scalar<std::string>()));
}

absl::Status CrossWithSalt(KernelContext& c) {
  SLUICE_ASSIGN_OR_RETURN(const Crosses crosses, Crosses::Of(SparseThenDenseColumns(c)));
  const int last = c.num_inputs() - 1;
  const bool is_strong = c.input(last - 1).scalar<bool>();
  const auto hash_of = [&](const Column& column, int64_t item) {
    const absl::string_view bytes = BytesToHash(column.values, item);
    if (is_strong) return KeyedHashOf(bytes, c.input(last).values<int64_t>());
    return column.is_dense ? PlainHash(column, item) : FingerprintOf(bytes);
  };
  return crosses.SetOutputs(c, crosses.Hashed(hash_of, std::nullopt, ToInteger(c.input(last - 2))));
}

}  // namespace

void RegisterFeatureCrossKernels(KernelRegistry& kernels) {
  kernels.Add("SparseCross", [](KernelContext& c) { return Cross(c, SparseThenDenseColumns(c)); });
  kernels.Add("RaggedCross", [](KernelContext& c) { return Cross(c, ColumnsInGivenOrder(c)); });
  kernels.Add("SparseCrossV2", CrossWithSeparator);
  kernels.Add("SparseCrossHashed", CrossWithSalt);
}

}  // namespace sluice::internal
