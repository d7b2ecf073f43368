// The result of a product as tiles, numbered so that neighbouring ones make blocks that suit the
// caches. However many threads share them, each then works in blocks as large as its claim allows.
#pragma once

#include <algorithm>
#include <cstdint>

#include "kernels/kernel_kit.h"

namespace sluice::internal {

inline int64_t RoundUp(int64_t size, int64_t unit) { return DivideRoundingUp(size, unit) * unit; }

// The size of the fewest pieces of at most `most` that cover `size`, made about equal.
inline int64_t EvenPiece(int64_t size, int64_t most, int64_t unit = 1) {
  return RoundUp(DivideRoundingUp(size, DivideRoundingUp(size, most)), unit);
}

// The rows are cut into bands. Tiles are numbered by band, then by panel, then by row.
class TileGrid {
 public:
  static constexpr int64_t kMostRows = 192;
  static constexpr int64_t kMostColumns = 256;

  struct Block {
    int64_t first_row;
    int64_t end_row;
    int64_t first_column;
    int64_t end_column;
    int64_t next_column;  // Where the block after it starts.
  };

  // There is at least one row and one column. The sides of a tile divide those of a block.
  TileGrid(int64_t rows, int64_t columns, int64_t tile_rows, int64_t tile_columns)
      : rows_(rows),
        columns_(columns),
        tile_rows_(tile_rows),
        tile_columns_(tile_columns),
        tiles_down_(EvenPiece(rows, kMostRows, tile_rows) / tile_rows),
        panels_(DivideRoundingUp(columns, tile_columns)) {}

  // The last band may have some that are empty.
  int64_t num_tiles() const {
    return DivideRoundingUp(rows_, tiles_down_ * tile_rows_) * panels_ * tiles_down_;
  }

  template <typename Visit>
  void ForEachBlock(int64_t begin, int64_t end, const Visit& visit) const {
    while (begin < end) {
      const int64_t tile = begin % tiles_down_;
      const int64_t panel = begin / tiles_down_ % panels_;
      const int64_t band = begin / tiles_down_ / panels_;
      const int64_t tiles = std::min(tiles_down_ - tile, end - begin);
      const int64_t panels =
          tiles < tiles_down_
              ? 1
              : std::min({(end - begin) / tiles, panels_ - panel, kMostColumns / tile_columns_});
      begin += panels * tiles;
      const int64_t first_row = ((band * tiles_down_) + tile) * tile_rows_;
      if (first_row >= rows_) continue;
      visit(Block{.first_row = first_row,
                  .end_row = std::min(first_row + (tiles * tile_rows_), rows_),
                  .first_column = panel * tile_columns_,
                  .end_column = std::min((panel + panels) * tile_columns_, columns_),
                  .next_column = begin / tiles_down_ % panels_ * tile_columns_});
    }
  }

 private:
  int64_t rows_;
  int64_t columns_;
  int64_t tile_rows_;
  int64_t tile_columns_;
  int64_t tiles_down_;  // In a band.
  int64_t panels_;
};

}  // namespace sluice::internal
