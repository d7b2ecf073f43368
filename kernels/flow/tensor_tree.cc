#include "kernels/flow/tensor_tree.h"

#include <utility>
#include <vector>

namespace sluice::internal {
namespace {

constexpr int kBitsPerLevel = 4;

size_t SlotOf(int64_t index, int shift) { return (index >> shift) & ((1 << kBitsPerLevel) - 1); }

template <typename T>
T& GrownTo(std::vector<T>& slots, size_t slot) {
  if (slot >= slots.size()) slots.resize(slot + 1);
  return slots[slot];
}

}  // namespace

// One of the lowest level has tensors, and any other has children.
struct TensorTree::Branch {
  const Branch* child(size_t slot) const {
    return slot < children.size() ? children[slot].get() : nullptr;
  }

  int64_t count = 0;
  std::vector<std::shared_ptr<Branch>> children;
  std::vector<Tensor> tensors;
};

int64_t TensorTree::count() const { return root_ != nullptr ? root_->count : 0; }

bool TensorTree::Covers(int64_t index) const { return index >> root_shift_ >> kBitsPerLevel == 0; }

const Tensor& TensorTree::operator[](int64_t index) const {
  static const Tensor& unset = *new Tensor;
  const Branch* branch = Covers(index) ? root_.get() : nullptr;
  for (int shift = root_shift_; shift > 0 && branch != nullptr; shift -= kBitsPerLevel) {
    branch = branch->child(SlotOf(index, shift));
  }
  const size_t slot = SlotOf(index, 0);
  return branch != nullptr && slot < branch->tensors.size() ? branch->tensors[slot] : unset;
}

std::optional<int64_t> TensorTree::NextSet(int64_t from) const {
  for (int64_t index = from; root_ != nullptr && Covers(index);) {
    const Branch* branch = root_.get();
    int shift = root_shift_;
    for (; shift > 0 && branch->child(SlotOf(index, shift)) != nullptr; shift -= kBitsPerLevel) {
      branch = branch->child(SlotOf(index, shift));
    }
    const size_t slot = SlotOf(index, shift);
    if (slot < branch->tensors.size() && branch->tensors[slot].has_value()) return index;
    // Past the empty slot, or past the branch if it has no more.
    if (slot + 1 >= branch->tensors.size() + branch->children.size()) shift += kBitsPerLevel;
    index = ((index >> shift) + 1) << shift;
  }
  return std::nullopt;
}

void TensorTree::Set(int64_t index, Tensor tensor) {
  const int change = (tensor.has_value() ? 1 : 0) - ((*this)[index].has_value() ? 1 : 0);
  if (change == 0 && !tensor.has_value()) return;
  for (; !Covers(index); root_shift_ += kBitsPerLevel) {
    if (root_ != nullptr) root_ = std::make_shared<Branch>(Branch{root_->count, {root_}, {}});
  }
  std::shared_ptr<Branch>* place = &root_;
  for (int shift = root_shift_;; shift -= kBitsPerLevel) {
    std::shared_ptr<Branch>& branch = *place;
    if (branch == nullptr) {
      branch = std::make_shared<Branch>();
    } else if (branch->count + change == 0) {
      branch = nullptr;
      return;
    } else if (std::shared_ptr(branch).use_count() > 2) {
      // To count through a copy orders our writes after the reads of a holder that has just let go.
      branch = std::make_shared<Branch>(*branch);
    }
    branch->count += change;
    if (shift == 0) break;
    place = &GrownTo(branch->children, SlotOf(index, shift));
  }
  GrownTo((*place)->tensors, SlotOf(index, 0)) = std::move(tensor);
}

void TensorTree::UnsetFrom(int64_t first) {
  for (auto index = NextSet(first); index; index = NextSet(*index + 1)) Set(*index, {});
}

}  // namespace sluice::internal
