// Looking up rows in a table that may be sharded.

#include "ops/op_kit.h"

namespace sluice {
namespace {

// Where each id is to be found.
struct Location {
  Output shard;
  Output row;
};

Output GatherBeside(const Output& table, const Output& rows) {
  const auto beside_table = table.graph().ColocateWith(table.operation());
  return Gather(table, rows);
}

Location LocateInRanges(const std::vector<Output>& shards, const Output& ids) {
  std::vector<Output> sizes(shards.size());
  std::ranges::transform(shards, sizes.begin(),
                         [](const Output& shard) { return Gather(ShapeOf(shard), 0); });
  const Output total = Cast(AddN(sizes), ids.dtype());
  const Output small_size = FloorDiv(total, shards.size());
  const Output num_large = FloorMod(total, shards.size());
  const Output shard =
      Maximum(FloorDiv(ids, small_size + 1), FloorDiv(ids - num_large, Maximum(small_size, 1)));
  return {.shard = shard, .row = ids - (shard * small_size + Minimum(shard, num_large))};
}

Output LookUpInShards(const Table& table, const Output& ids) {
  const int count = static_cast<int>(table.shards.size());
  const Output flat_ids = Reshape(ids, {-1});
  const Location location =
      table.sharding == Sharding::kMod
          ? Location{.shard = FloorMod(flat_ids, count), .row = FloorDiv(flat_ids, count)}
          : LocateInRanges(table.shards, flat_ids);
  const Output shard = Cast(location.shard, DType::kInt32);

  std::vector<Output> found = DynamicPartition(location.row, shard, count);
  std::ranges::transform(table.shards, found, found.begin(), GatherBeside);
  const Output order = Range(ids.graph(), 0, SizeOf(ids));
  const Output rows = DynamicStitch(DynamicPartition(order, shard, count), found);

  // Spell out what is known of the shape, which the partitions hide from shape inference.
  const PartialShape shape = internal::JoinShapes(ids.shape(), internal::DropAxes(rows.shape(), 1));
  if (shape.has_rank() && std::ranges::count(shape.dims(), kUnknownDim) <= 1) {
    return Reshape(rows, shape.dims());
  }
  return Reshape(rows, Concat({ShapeOf(ids), Slice(ShapeOf(rows), {1}, {-1})}, 0));
}

}  // namespace

Output EmbeddingLookup(const Table& table, const Output& ids) {
  const GraphBuilder graph = ids.graph();
  if (table.shards.empty()) graph.Fail(InvalidArgument("a table must have at least one shard"));
  const auto scope = graph.NameScope("embedding_lookup");
  return table.shards.size() == 1 ? GatherBeside(table.shards.front(), ids)
                                  : LookUpInShards(table, ids);
}

}  // namespace sluice
