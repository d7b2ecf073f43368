#include "word2vec/vectors/vector_file.h"

#include <algorithm>

namespace sluice::word2vec {

absl::StatusOr<VectorFile> VectorFile::Open(const std::filesystem::path& path,
                                            std::ostream& messages) {
  if (IsGguf(path)) {
    SLUICE_ASSIGN_OR_RETURN(GgufVectors mapped, GgufVectors::Open(path));
    return VectorFile(std::move(mapped));
  }
  SLUICE_ASSIGN_OR_RETURN(VectorTable vectors, ReadVectors(path, messages));
  return VectorFile(std::move(vectors));
}

const std::vector<std::string>& VectorFile::words() const {
  const auto* mapped = std::get_if<GgufVectors>(&content_);
  return mapped != nullptr ? mapped->words() : std::get<VectorTable>(content_).words;
}

absl::StatusOr<VectorTable> VectorFile::Part(int64_t first, int64_t count) const {
  VectorTable part = {{words().begin() + first, words().begin() + first + count}, {}};
  if (const auto* all = std::get_if<VectorTable>(&content_)) {
    const int64_t width = all->dimensions();
    part.values = Tensor::Borrow({count, width},
                                 all->values.values<float>().subspan(first * width, count * width));
  } else {
    SLUICE_ASSIGN_OR_RETURN(part.values, std::get<GgufVectors>(content_).Decode(first, count));
  }
  return part;
}

absl::StatusOr<std::vector<float>> VectorFile::Direction(int32_t id) const {
  SLUICE_ASSIGN_OR_RETURN(const VectorTable one, Part(id, 1));
  SLUICE_ASSIGN_OR_RETURN(const Space space, Space::Of(one, 1, /*threads=*/1));
  if (space.has_direction(0)) return space.Direction({0});
  return InvalidArgument("the vector of '%s' is zeros or is not finite", words()[id]);
}

absl::StatusOr<std::vector<Neighbours>> VectorFile::Nearest(absl::Span<const float> queries,
                                                            size_t count, int64_t among,
                                                            int threads) const {
  constexpr int64_t kNumbersAtOnce = 1 << 20;
  const int64_t width =
      std::visit([](const auto& content) { return content.dimensions(); }, content_);
  const int64_t step = std::max<int64_t>(kNumbersAtOnce / width, 1);
  among = std::min(among, std::ssize(words()));
  std::vector<Neighbours> all(queries.size() / width);
  for (int64_t first = 0; first < among; first += step) {
    SLUICE_ASSIGN_OR_RETURN(const VectorTable part, Part(first, std::min(step, among - first)));
    SLUICE_ASSIGN_OR_RETURN(const Space space, Space::Of(part, part.size(), threads));
    SLUICE_ASSIGN_OR_RETURN(const std::vector<Neighbours> found, space.Nearest(queries, count));
    for (size_t i = 0; i < all.size(); ++i) {
      for (const auto& [id, cosine] : found[i])
        all[i].push_back({static_cast<int32_t>(first + id), cosine});
      std::ranges::stable_sort(all[i], std::greater(), &Neighbour::cosine);
      all[i].resize(std::min(count, all[i].size()));
    }
  }
  return all;
}

}  // namespace sluice::word2vec
