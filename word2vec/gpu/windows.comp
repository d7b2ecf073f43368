#version 460
// Skip-gram with negative sampling. A subgroup trains on one stretch of text, window by window, and
// each of its lanes has the same few columns of every row. A window's targets stay in registers
// while its contexts pass.
#extension GL_KHR_shader_subgroup_arithmetic : require
#include "devices/vulkan/shaders/common.glsl"

layout(local_size_x_id = 0) in;
layout(constant_id = 1) const uint kColumnsPerLane = 1;
layout(constant_id = 2) const bool kHasCorrections = false;

const uint kLanes = gl_WorkGroupSize.x;
const uint kTargets = 6;  // At once.
const uint kLongestStretch = 256;
const int kLineEnd = -1;

// Other subgroups write these meanwhile.
layout(buffer_reference, std430, buffer_reference_align = 4) coherent buffer Table { float at[]; };

ARGUMENT_BLOCK Arguments {
  uint64_t contexts;  // Each is a Table.
  uint64_t targets;
  Words text;
  Floats chances_to_keep;
  Words noise;  // The slots of an AliasTable.
  Floats corrections;
  Floats learning_rates;
  Floats losses;  // For each stretch, the sum of its first window's terms, and their number.
  uint64_t seed;
  uint text_size, first_stretch, stretch_size;
  uint num_words, row_size, window, negatives;
};
ARGUMENTS

shared int kept[kLongestStretch];

// SplitMix64.
uint64_t RandomBits(inout uint64_t state) {
  uint64_t x = state += 0x9E3779B97F4A7C15ul;
  x = (x ^ (x >> 30)) * 0xBF58476D1CE4E5B9ul;
  x = (x ^ (x >> 27)) * 0x94D049BB133111EBul;
  return x ^ (x >> 31);
}

uint Below(uint limit, uint64_t bits) { return uint(((bits >> 32) * limit) >> 32); }

uint DrawNegative(uint64_t bits) {
  const uint slot = Below(args.num_words, bits);
  return uint(bits) < args.noise.at[2 * slot] ? slot : args.noise.at[2 * slot + 1];
}

// Fills `kept`, and returns its size.
uint Subsample(uint start) {
  const uint end = min(start + args.stretch_size, args.text_size);
  uint size = 0;
  for (uint first = start; first < end; first += kLanes) {
    const uint i = first + gl_SubgroupInvocationID;
    uint64_t state = ~(args.seed + i);
    const int word = i < end ? int(args.text.at[i]) : kLineEnd;
    const float fraction = float(Below(1 << 24, RandomBits(state))) / (1 << 24);
    const uint stays = uint(i < end && (word == kLineEnd || fraction < args.chances_to_keep.at[word]));
    const uint place = size + subgroupExclusiveAdd(stays);
    if (stays != 0) kept[place] = word;
    size += subgroupAdd(stays);
  }
  barrier();
  return size;
}

#define FOR_EACH_COLUMN(n) [[unroll]] for (uint n = 0; n < kColumnsPerLane; ++n)
#define FOR_EACH_TARGET(t) [[unroll]] for (uint t = 0; t < kTargets; ++t)

uint row_size;

// This lane's column `n` of a row.
float Load(uint64_t table, uint row, uint n) {
  const uint column = n * kLanes + gl_SubgroupInvocationID;
  return column < row_size ? Table(table).at[row * row_size + column] : 0;
}

// It reads the element again, so that it overwrites as few of the others' updates as it can.
void AddTo(uint64_t table, uint row, uint n, float change) {
  const uint column = n * kLanes + gl_SubgroupInvocationID;
  if (column < row_size) Table(table).at[row * row_size + column] += change;
}

uint targets[kTargets];
float signs[kTargets];  // 1 for the centre, -1 for a negative, and 0 for one to ignore.
vec2 loss = vec2(0);

// The contexts are the words of [first, end) but for the centre, up to the end of its line.
void TrainTile(uint first, uint centre, uint end, float learning_rate, bool counts_loss) {
  const uint64_t of_contexts = args.contexts;
  const uint64_t of_targets = args.targets;
  float rows[kTargets][kColumnsPerLane];
  float changes[kTargets][kColumnsPerLane];
  FOR_EACH_TARGET(t) FOR_EACH_COLUMN(n) {
    rows[t][n] = Load(of_targets, targets[t], n);
    changes[t][n] = 0;
  }
  for (uint i = first; i < end && kept[i] != kLineEnd; ++i) {
    if (i == centre) continue;
    const uint word = uint(kept[i]);
    float context[kColumnsPerLane];
    FOR_EACH_COLUMN(n) context[n] = Load(of_contexts, word, n);
    float steps[kTargets];
    FOR_EACH_TARGET(t) {
      float score = 0;
      FOR_EACH_COLUMN(n) score += context[n] * rows[t][n];
      score = subgroupAdd(score) + (kHasCorrections ? args.corrections.at[targets[t]] : 0);
      const float margin = signs[t] * score;
      if (counts_loss && signs[t] != 0) {
        loss += vec2(log(1 + exp(-abs(margin))) - Smaller(margin, 0), 1);
      }
      steps[t] = signs[t] * learning_rate / (1 + exp(min(margin, 30)));
    }
    FOR_EACH_COLUMN(n) {
      float change = 0;
      FOR_EACH_TARGET(t) {
        change += steps[t] * rows[t][n];
        changes[t][n] += steps[t] * context[n];
      }
      AddTo(of_contexts, word, n, change);
    }
  }
  FOR_EACH_TARGET(t) FOR_EACH_COLUMN(n) {
    if (signs[t] != 0) AddTo(of_targets, targets[t], n, changes[t][n]);
  }
}

void main() {
  const uint stretch = args.first_stretch + GroupIndex();
  const uint start = stretch * args.stretch_size;
  const uint size = Subsample(start);
  const float learning_rate = mix(args.learning_rates.at[0], args.learning_rates.at[1],
                                  float(start) / float(args.text_size));
  row_size = args.row_size;

  // All lanes draw the same numbers.
  uint64_t state = args.seed + start;
  state = RandomBits(state);
  uint line_start = 0;
  for (uint centre = 0; centre < size; ++centre) {
    if (kept[centre] == kLineEnd) {
      line_start = centre + 1;
      continue;
    }
    const uint word = uint(kept[centre]);
    const uint reach = 1 + Below(args.window, RandomBits(state));
    const bool counts_loss = loss.y == 0;
    for (uint done = 0; done <= args.negatives; done += kTargets) {
      FOR_EACH_TARGET(t) {
        const bool is_centre = done + t == 0;
        targets[t] = is_centre ? word : DrawNegative(RandomBits(state));
        signs[t] = is_centre ? 1 : targets[t] == word || done + t > args.negatives ? 0 : -1;
      }
      TrainTile(centre - min(reach, centre - line_start), centre, min(centre + reach + 1, size),
                learning_rate, counts_loss);
    }
  }
  if (gl_SubgroupInvocationID < 2) {
    args.losses.at[2 * stretch + gl_SubgroupInvocationID] = loss[gl_SubgroupInvocationID];
  }
}
