// The kernel that takes a stretch of elements through several loops while it is in the cache.
#include <atomic>
#include <set>

#include "core/geometry/broadcast.h"
#include "core/words.h"
#include "kernels/kernel_kit.h"
#include "kernels/loops/loops.h"
#include "kernels/math/registration.h"

namespace sluice::internal {
namespace {

constexpr int64_t kStretch = 1024;

class FusedElementwiseKernel final : public Kernel {
 public:
  static absl::StatusOr<std::unique_ptr<Kernel>> Create(const KernelSetup& setup) {
    auto kernel = std::make_unique<FusedElementwiseKernel>();
    SLUICE_RETURN_IF_ERROR(kernel->Compile(setup.attrs));
    return kernel;
  }

  absl::Status Compute(KernelContext& c) const override {
    SLUICE_ASSIGN_OR_RETURN(Tensor* const output,
                            c.AllocateOutput(0, {.may_reuse_inputs = all_inputs_}));
    const ElementPointer results = MutableElements(*output);
    std::atomic<bool> has_memory = true;
    c.ParallelFor(output->size(), 2 * std::ssize(steps_), [&](int64_t begin, int64_t end) {
      absl::StatusOr<Tensor> scratch =
          Tensor::Allocate(output->dtype(), {num_buffers_ + 2, kStretch});
      if (!scratch.ok()) has_memory = false;
      for (; scratch.ok() && begin < end; begin += kStretch) {
        RunSteps(
            {c, output->shape(), MutableElements(*scratch), begin, std::min(kStretch, end - begin)},
            results + begin);
      }
    });
    return has_memory ? absl::OkStatus() : absl::ResourceExhaustedError("out of memory");
  }

 private:
  struct Place {
    bool is_input;
    int index;  // Of the input, or of a buffer.
  };
  struct Step {
    UnaryLoop unary = {};
    BinaryLoop binary = {};
    absl::InlinedVector<Place, 2> operands = {};
    int buffer = 0;
  };
  struct Stretch {
    const KernelContext& c;
    const Shape& shape;
    ElementPointer buffers;
    int64_t begin;
    int64_t length;
  };
  struct Source {
    const void* elements;
    int64_t step;
  };

  // Each result is used by one step, after which its buffer serves another.
  absl::Status Compile(const Attrs& attrs) {
    const auto names = attrs.get<std::vector<std::string>>("steps");
    const auto operands = attrs.get<std::vector<int64_t>>("operands");
    for (int i = 0; i < attrs.get<int64_t>("N"); ++i) all_inputs_.push_back(i);
    std::set<int> free_buffers;
    absl::Span<const int64_t> unread = operands;
    for (const std::string& name : names) {
      SLUICE_ASSIGN_OR_RETURN(Step step, StepFor(name, attrs.get<DType>("T")));
      for (Place& place : step.operands) {
        SLUICE_ASSIGN_OR_RETURN(place, ConsumeOperand(unread, std::ssize(names)));
        if (!place.is_input) free_buffers.insert(place.index);
      }
      step.buffer = free_buffers.empty() ? num_buffers_++
                                         : free_buffers.extract(free_buffers.begin()).value();
      steps_.push_back(std::move(step));
    }
    return absl::OkStatus();
  }

  static absl::StatusOr<Step> StepFor(const std::string& op, DType dtype) {
    if (AllLoops<UnaryLoop>().contains({op, dtype})) {
      return Step{.unary = FindLoop<UnaryLoop>(op, dtype), .operands = {Place{}}};
    }
    if (AllLoops<BinaryLoop>().contains({op, dtype})) {
      return Step{.binary = FindLoop<BinaryLoop>(op, dtype), .operands = {Place{}, Place{}}};
    }
    return InvalidArgument("no loop is called %s", Quoted(op));
  }

  absl::StatusOr<Place> ConsumeOperand(absl::Span<const int64_t>& operands,
                                       int64_t num_steps) const {
    const int64_t operand = operands.empty() ? -1 : operands.front();
    operands = operands.subspan(operands.empty() ? 0 : 1);
    if (operand >= 0 && operand < std::ssize(steps_)) return Place{false, steps_[operand].buffer};
    if (operand >= num_steps && operand - num_steps < std::ssize(all_inputs_)) {
      return Place{true, static_cast<int>(operand - num_steps)};
    }
    return InvalidArgument("its operands do not suit its steps");
  }

  // An input that is broadcast is spread out in one of the two last buffers.
  Source Locate(const Stretch& stretch, const Step& step, int operand) const {
    const Place place = step.operands[operand];
    if (!place.is_input) return {stretch.buffers + (place.index * kStretch), 1};
    const Tensor& input = stretch.c.input(place.index);
    if (input.size() == stretch.shape.num_elements()) return {Elements(input) + stretch.begin, 1};
    if (input.size() == 1 && step.binary.run != nullptr) return {input.data(), 0};
    const int64_t first = (num_buffers_ + operand) * kStretch;
    const StridedWalk walk(stretch.shape.dims(),
                           {BroadcastStrides(input.shape(), stretch.shape.rank())});
    const CopyLoop copy = CopyLoopFor(input.dtype());
    int64_t done = 0;
    walk.ForEachRun(stretch.begin, stretch.begin + stretch.length,
                    [&](const StridedWalk::Offsets& at, int64_t length) {
                      copy(Elements(input) + at[0], walk.steps()[0],
                           stretch.buffers + (first + done), 1, length);
                      done += length;
                    });
    return {stretch.buffers + first, 1};
  }

  void RunSteps(const Stretch& stretch, void* output) const {
    for (const Step& step : steps_) {
      void* result = &step == &steps_.back() ? output : stretch.buffers + (step.buffer * kStretch);
      const Source x = Locate(stretch, step, 0);
      if (step.unary.run != nullptr) {
        step.unary.run(x.elements, result, stretch.length);
      } else {
        const Source y = Locate(stretch, step, 1);
        step.binary.run(x.elements, x.step, y.elements, y.step, result, stretch.length);
      }
    }
  }

  std::vector<Step> steps_;
  std::vector<int> all_inputs_;
  int num_buffers_ = 0;
};

}  // namespace

void RegisterFusedElementwiseKernels(KernelRegistry& kernels) {
  kernels.Add<FusedElementwiseKernel>("_FusedElementwise");
}

}  // namespace sluice::internal
