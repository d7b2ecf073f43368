#include "storage/checkpoint/checkpoint.h"

#include <bit>
#include <fstream>

#include <leveldb/env.h>
#include <leveldb/table_builder.h>

#include "core/wire/tensor_proto.h"
#include "sluice/file.h"
#include "storage/checkpoint/version_2.h"
#include "storage/checksum.h"
#include "tests/test_kit.h"

namespace sluice::testing {
namespace {

using internal::Checkpoint;
using internal::Region;
using internal::WriteCheckpoint;

absl::StatusOr<Tensor> ReadFrom(const std::filesystem::path& path, const std::string& name,
                                const char* slice = "") {
  SLUICE_ASSIGN_OR_RETURN(const Checkpoint checkpoint, Checkpoint::Open(path));
  return checkpoint.Read(name, Region::Parse(slice).value());
}

TEST(Checkpoint, KeepsTensorsOfEveryKind) {
  const ScratchFolder folder;
  const std::vector<internal::TensorToStore> tensors = {
      {"half", Random(DType::kHalf, {3, 2})},
      {"flags", Tensor::Vector<bool>({true, false})},
      {"empty", Random<double>({0, 4})},
      {"words", Tensor::Vector<std::string>({"", std::string(300, 'x'), std::string("a\0b", 3)})}};
  ASSERT_THAT(WriteCheckpoint(folder.path() / "c", tensors), IsOk());
  for (const auto& tensor : tensors) {
    EXPECT_THAT(ReadFrom(folder.path() / "c", tensor.name), Gives(tensor.value));
  }
}

TEST(Checkpoint, IsFoundByAnyOfItsNames) {
  const ScratchFolder folder;
  ASSERT_THAT(WriteCheckpoint(folder.path() / "m-2", {{"x", Int(2)}}), IsOk());
  for (const char* name : {"m-2", "m-2.index", "m-2.data-00000-of-00001", "m-2.meta", ""}) {
    EXPECT_THAT(ReadFrom(folder.path() / name, "x"), Gives(Int(2))) << name;
  }
}

TEST(Checkpoint, ReplacesAnEarlierOneAndLeavesNothingElse) {
  const ScratchFolder folder;
  for (const int value : {1, 2})
    ASSERT_THAT(WriteCheckpoint(folder.path() / "c", {{"x", Int(value)}}), IsOk());
  EXPECT_THAT(ReadFrom(folder.path() / "c", "x"), Gives(Int(2)));
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder.path()), {}), 2);
}

TEST(Checkpoint, ReadsAnySliceWhateverTheSlicesThatWereWritten) {
  const ScratchFolder folder;
  const std::filesystem::path prefix = folder.path() / "c";
  const internal::TensorToStore top = {"w", Ints({1, 2}, {1, 2}), *Region::Parse("3 2 0,1:-")};
  ASSERT_THAT(WriteCheckpoint(
                  prefix, {top, {"w", Ints({2, 2}, {3, 4, 5, 6}), *Region::Parse("3 2 1,2:0,2")}}),
              IsOk());
  EXPECT_THAT(ReadFrom(prefix, "w"), Gives(Ints({3, 2}, {1, 2, 3, 4, 5, 6})));
  EXPECT_THAT(ReadFrom(prefix, "w", "3 2 0,2:1,1"), Gives(Ints({2, 1}, {2, 4})));
  EXPECT_THAT(ReadFrom(prefix, "w", "4 2 0,2:-"), FailsWith("its shape is [3,2]"));
  ASSERT_THAT(WriteCheckpoint(prefix, {top}), IsOk());
  EXPECT_THAT(ReadFrom(prefix, "w"), FailsWith("do not add up"));
}

TEST(Checkpoint, SpellsKeysAndChecksumsAsTheFormatDoes) {
  using std::string_literals::operator""s;
  EXPECT_EQ(internal::PieceKey("w", **Region::Parse("5000 2 4000,64:-")),
            "\0w\0\1\1\2\xCF\xA0\xC0\x40\x80\x7F"s);
  internal::Checksum checksum;
  checksum.Add("123456789");
  EXPECT_EQ(checksum.masked(), std::rotr(0xE3069283U, 15) + 0xA282EAD8U);
}

TEST(Checkpoint, IsNeverMisreadWhicheverByteIsChangedOrCutOff) {
  const ScratchFolder folder;
  const std::filesystem::path prefix = folder.path() / "c";
  const std::vector<internal::TensorToStore> tensors = {
      {"w", Floats({2}, {1, 2})}, {"s", Tensor::Vector<std::string>({"ab", "c"})}};
  ASSERT_THAT(WriteCheckpoint(prefix, tensors), IsOk());
  for (const char* file : {"c.index", "c.data-00000-of-00001"}) {
    const std::string whole = ReadFile(folder.path() / file).value();
    for (size_t at = 0; at < 2 * whole.size(); ++at) {
      std::string damaged = whole.substr(0, at < whole.size() ? at : whole.size());
      if (at >= whole.size()) damaged[at - whole.size()] ^= '\x81';
      std::ofstream(folder.path() / file, std::ios::binary) << damaged;
      for (const auto& tensor : tensors) {
        EXPECT_THAT(ReadFrom(prefix, tensor.name),
                    ::testing::AnyOf(Gives(tensor.value), FailsWith(prefix.string())));
      }
    }
    folder.Write(file, "version https://git-lfs.github.com/spec/v1\n");
    EXPECT_THAT(ReadFrom(prefix, "w"), FailsWith("Git LFS pointer"));
    folder.Write(file, whole);
  }
}

// One row of a [2,1000] of ones and twos, in a table that Snappy has compressed.
void WriteVersion1Shard(const std::filesystem::path& path, int row, int values = 1000) {
  proto::SavedTensorSlices list;
  proto::SavedSliceMeta& meta = *list.mutable_meta()->add_tensor();
  meta.set_name("w");
  meta.set_type(proto::DT_FLOAT);
  *meta.mutable_shape() = internal::ToProto(PartialShape{2, 1000});
  proto::SavedTensorSlices slice;
  slice.mutable_data()->set_name("w");
  *slice.mutable_data()->mutable_slice() = Region{{2, 1000}, {row, 0}, {1, Region::kAll}}.ToSlice();
  slice.mutable_data()->mutable_data()->mutable_float_val()->Resize(values,
                                                                    static_cast<float>(row + 1));

  leveldb::WritableFile* opened = nullptr;
  ASSERT_TRUE(leveldb::Env::Default()->NewWritableFile(path.string(), &opened).ok());
  const std::unique_ptr<leveldb::WritableFile> file(opened);
  leveldb::TableBuilder table({}, file.get());
  table.Add("", list.SerializeAsString());
  table.Add("w", slice.SerializeAsString());
  ASSERT_TRUE(table.Finish().ok());
  ASSERT_LT(table.FileSize(), 1000);
}

TEST(Checkpoint, OfVersion1MayBeShardedAndCompressed) {
  const ScratchFolder folder;
  WriteVersion1Shard(folder.path() / "old-00000-of-00002", 0);
  WriteVersion1Shard(folder.path() / "old-00001-of-00002", 1);
  for (const char* name : {"old", "old-00001-of-00002", R"(old-?????-of-00002)"}) {
    EXPECT_THAT(ReadFrom(folder.path() / name, "w", "2 1000 -:999,1"),
                Gives(Floats({2, 1}, {1, 2})));
  }
  WriteVersion1Shard(folder.path() / "old-00000-of-00001", 0);
  EXPECT_THAT(ReadFrom(folder.path() / "old", "w"), FailsWith("different saves"));
}

TEST(Checkpoint, OfVersion1MustListEachValue) {
  const ScratchFolder folder;
  WriteVersion1Shard(folder.path() / "old", 0, /*values=*/999);
  EXPECT_THAT(ReadFrom(folder.path() / "old", "w"),
              FailsWith("'w': a slice of shape [1,1000] has 999 values"));
}

}  // namespace
}  // namespace sluice::testing
