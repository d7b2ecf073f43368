// Ops on the diagonals of matrices. Diagonal 0 is the main one, and those above it count upward. A
// band of them is packed as [..., diagonals from the highest, length of the longest].

#include "ops/linalg/registration.h"
#include "ops/op_kit.h"

namespace sluice::internal {
namespace {

absl::Status DiagShape(ShapeContext& c) {
  SLUICE_ASSIGN_OR_RETURN(const PartialShape diagonal, c.input(0, Rank::AtLeast(1)));
  return c.set_output(0, JoinShapes(diagonal, diagonal));
}

absl::Status DiagPartShape(ShapeContext& c) {
  SLUICE_ASSIGN_OR_RETURN(const PartialShape input, c.input(0, Rank::AtLeast(2)));
  const int half = input.rank() / 2;
  if (const auto diagonal = Merge(DropLastAxes(input, half), DropAxes(input, half));
      diagonal && input.rank() % 2 == 0) {
    return c.set_output(0, *diagonal);
  }
  return InvalidArgument("input has shape %s, but its two halves must be equal", input);
}

struct Band {
  Dim count() const { return high - low + 1; }
  int packed_rank() const { return low == high ? 1 : 2; }
  // How many rows and columns the longest diagonal leaves out.
  Dim rows_skipped() const { return std::max<Dim>(-high, 0); }
  Dim columns_skipped() const { return std::max<Dim>(low, 0); }

  Dim low = 0;
  Dim high = 0;
};

// Input `index` gives one diagonal or two. The oldest ops lack it, and mean the main one.
absl::StatusOr<std::optional<Band>> BandInput(ShapeContext& c, int index) {
  if (index >= c.num_inputs()) return Band();
  SLUICE_ASSIGN_OR_RETURN(const std::optional<Dims> k, IntegersInput(c, index));
  if (!k) return std::nullopt;
  if (k->empty() || k->size() > 2 || k->front() > k->back()) {
    return InvalidArgument("k is %s, but must be one diagonal, or the lowest and the highest",
                           Shape(*k));
  }
  return Band{.low = k->front(), .high = k->back()};
}

// The shape of the band of input 0 that input `k` gives.
absl::StatusOr<PartialShape> PackedShape(ShapeContext& c, int k) {
  SLUICE_ASSIGN_OR_RETURN(const PartialShape matrices, c.input(0, Rank::AtLeast(2)));
  SLUICE_ASSIGN_OR_RETURN(const std::optional<Band> band, BandInput(c, k));
  if (!band) return PartialShape::Unknown();
  const Dim rows = matrices.dim(-2);
  const Dim columns = matrices.dim(-1);
  Dim length = kUnknownDim;
  if (rows != kUnknownDim && columns != kUnknownDim) {
    if ((band->low < 0 && band->low <= -rows) || (band->high > 0 && band->high >= columns)) {
      return InvalidArgument("shape %s does not have all the diagonals from %d to %d", matrices,
                             band->low, band->high);
    }
    length = std::min(rows - band->rows_skipped(), columns - band->columns_skipped());
  }
  return JoinShapes(DropLastAxes(matrices, 2), band->count() == 1
                                                   ? PartialShape{length}
                                                   : PartialShape{band->count(), length});
}

absl::Status MatrixDiagPartShape(ShapeContext& c) {
  if (c.num_inputs() > 2) SLUICE_RETURN_IF_ERROR(RequireScalar(c, 2));
  SLUICE_ASSIGN_OR_RETURN(const PartialShape packed, PackedShape(c, 1));
  return c.set_output(0, packed);
}

absl::Status MatrixSetDiagShape(ShapeContext& c) {
  SLUICE_ASSIGN_OR_RETURN(const PartialShape packed, PackedShape(c, 2));
  SLUICE_RETURN_IF_ERROR(InputLike(c, 1, packed, "like the diagonals that it replaces"));
  return UnchangedShape(c);
}

// A side of -1 is the least that fits, and two of them make a square.
absl::StatusOr<PartialShape> MatrixAround(const Band& band, Dim length, Dim rows, Dim columns) {
  const Dim least_rows = AddDims(length, band.rows_skipped());
  const Dim least_columns = AddDims(length, band.columns_skipped());
  if (rows == -1 && columns == -1) rows = columns = std::max(least_rows, least_columns);
  if (rows == -1) rows = least_rows;
  if (columns == -1) columns = least_columns;
  if (std::min(rows, columns) >= 0 && std::min(rows - least_rows, columns - least_columns) == 0) {
    return PartialShape{rows, columns};
  }
  return InvalidArgument("in a %d by %d matrix, diagonals %d to %d do not have length %d", rows,
                         columns, band.low, band.high, length);
}

absl::Status MatrixDiagShape(ShapeContext& c) {
  std::optional<int64_t> rows = -1;
  std::optional<int64_t> columns = -1;
  if (c.num_inputs() > 1) {
    SLUICE_ASSIGN_OR_RETURN(rows, IntegerInput(c, 2));
    SLUICE_ASSIGN_OR_RETURN(columns, IntegerInput(c, 3));
    SLUICE_RETURN_IF_ERROR(RequireScalar(c, 4));
  }
  SLUICE_ASSIGN_OR_RETURN(const std::optional<Band> band, BandInput(c, 1));
  if (!band) return absl::OkStatus();
  SLUICE_ASSIGN_OR_RETURN(const PartialShape packed,
                          c.input(0, Rank::AtLeast(band->packed_rank())));
  if (band->count() > 1 && !Compatible(packed.dim(-2), band->count())) {
    return InvalidArgument("diagonal has shape %s, but k names %d diagonals", packed,
                           band->count());
  }
  PartialShape matrix = PartialShape::OfRank(2);
  if (rows && columns && packed.dim(-1) != kUnknownDim) {
    SLUICE_ASSIGN_OR_RETURN(matrix, MatrixAround(*band, packed.dim(-1), *rows, *columns));
  }
  return c.set_output(0, JoinShapes(DropLastAxes(packed, band->packed_rank()), matrix));
}

// Reads and writes the same band as the node that is being differentiated.
class SameBand {
 public:
  SameBand(const GradientContext& c, int k)
      : k_(k < c.num_inputs() ? Operand(c.input(k)) : Operand(0)),
        attrs_({{"align", c.attrs().get<std::string>("align", "LEFT_LEFT")}}) {}

  Output Of(const Output& matrices) const {
    return Apply("MatrixDiagPartV3", {matrices, k_, 0}, attrs_);
  }
  Output Set(const Output& matrices, const Output& packed) const {
    return Apply("MatrixSetDiagV3", {matrices, packed, k_}, attrs_);
  }

 private:
  Operand k_;
  Attrs attrs_;
};

// The padding value, if the op has one, is its last input, and went wherever input 0 did not.
Gradients WithPadding(const GradientContext& c, const Output& by_first_input) {
  Gradients gradients(c.num_inputs());
  gradients.front() = by_first_input;
  if (c.num_inputs() > 1 && c.needs(c.num_inputs() - 1)) {
    gradients.back() = Sum(c.upstream()) - Sum(by_first_input);
  }
  return gradients;
}

Gradients MatrixDiagGradient(const GradientContext& c) {
  return WithPadding(c, SameBand(c, 1).Of(c.upstream()));
}

Gradients MatrixDiagPartGradient(const GradientContext& c) {
  return WithPadding(c, SameBand(c, 1).Set(ZerosLike(c.input(0)), c.upstream()));
}

Gradients MatrixSetDiagGradient(const GradientContext& c) {
  const SameBand band(c, 2);
  return {band.Set(c.upstream(), ZerosLike(c.input(1))), band.Of(c.upstream())};
}

absl::Status BandPartShape(ShapeContext& c) {
  SLUICE_ASSIGN_OR_RETURN(const PartialShape input, c.input(0, Rank::AtLeast(2)));
  for (const int side : {1, 2}) {
    SLUICE_ASSIGN_OR_RETURN(const std::optional<int64_t> width, IntegerInput(c, side));
    if (const Dim limit = input.dim(side - 3); width && limit != kUnknownDim && *width > limit) {
      return InvalidArgument("%s is %d, which is more than shape %s has", c.input_name(side),
                             *width, input);
    }
  }
  return UnchangedShape(c);
}

// V2 takes a band, whose shorter diagonals are packed to the left. V3 lets `align` say where those
// above the main diagonal go, and those below.
void AddVersions(OpRegistry& ops, OpSpec spec, const std::vector<std::string>& band_sizes,
                 bool is_padded) {
  spec.cost = MovingCost;
  const std::string name = spec.name;
  ops.Add(spec);
  spec.name = name + "V2";
  spec.summary = name + ", for any band of diagonals.";
  for (const std::string& size : band_sizes) spec.inputs.push_back(size + ": int32");
  if (is_padded) spec.inputs.emplace_back("padding_value: T");
  spec.on_host = band_sizes;
  ops.Add(spec);
  spec.name = name + "V3";
  spec.summary = name + "V2, with a choice of where the shorter diagonals are padded.";
  spec.attrs.emplace_back("align: {LEFT_RIGHT, RIGHT_LEFT, LEFT_LEFT, RIGHT_RIGHT} = RIGHT_LEFT");
  ops.Add(std::move(spec));
}

}  // namespace

void RegisterDiagonalOps(OpRegistry& ops) {
  ops.Add({
      .name = "Diag",
      .summary = "Zeros, with element i of its input at [i, i], for an i of any rank.",
      .inputs = {"diagonal: T"},
      .outputs = {"output: T"},
      .attrs = {"T: {numeric, complex}"},
      .shape = DiagShape,
      .gradient = OnUpstream("DiagPart"),
      .cost = MovingCost,
  });
  ops.Add({
      .name = "DiagPart",
      .summary = "The elements at [i, i], for an i of any rank.",
      .inputs = {"input: T"},
      .outputs = {"diagonal: T"},
      .attrs = {"T: {numeric, complex}"},
      .shape = DiagPartShape,
      .gradient = OnUpstream("Diag"),
      .cost = MovingCost,
  });
  ops.Add({
      .name = "MatrixBandPart",
      .summary = "Zeros outside a band of each matrix. A negative width keeps that whole side.",
      .inputs = {"input: T", "num_lower: Tindex", "num_upper: Tindex"},
      .outputs = {"band: T"},
      .attrs = {"T: type", "Tindex: index = int64"},
      .shape = BandPartShape,
      .gradient = OnUpstream("MatrixBandPart"),
      .on_host = {"num_lower", "num_upper"},
      .cost = MovingCost,
  });
  AddVersions(ops,
              {
                  .name = "MatrixDiag",
                  .summary = "Matrices with given diagonals.",
                  .inputs = {"diagonal: T"},
                  .outputs = {"output: T"},
                  .attrs = {"T: type"},
                  .shape = MatrixDiagShape,
                  .gradient = MatrixDiagGradient,
              },
              {"k", "num_rows", "num_cols"}, /*is_padded=*/true);
  AddVersions(ops,
              {
                  .name = "MatrixDiagPart",
                  .summary = "The diagonal of each matrix.",
                  .inputs = {"input: T"},
                  .outputs = {"diagonal: T"},
                  .attrs = {"T: type"},
                  .shape = MatrixDiagPartShape,
                  .gradient = MatrixDiagPartGradient,
              },
              {"k"}, /*is_padded=*/true);
  AddVersions(ops,
              {
                  .name = "MatrixSetDiag",
                  .summary = "Matrices with their diagonals replaced.",
                  .inputs = {"input: T", "diagonal: T"},
                  .outputs = {"output: T"},
                  .attrs = {"T: type"},
                  .shape = MatrixSetDiagShape,
                  .gradient = MatrixSetDiagGradient,
              },
              {"k"}, /*is_padded=*/false);
}

}  // namespace sluice::internal
