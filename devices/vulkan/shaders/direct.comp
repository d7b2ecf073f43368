#version 460
// A contraction with a thread for each result, for those that tiles would not suit. All of the
// results' axes are batch axes.
#include "common.glsl"
#include "contraction.glsl"

layout(constant_id = 6) const uint kKind = 0;

// In the order of Contraction::Kind.
const uint kProducts = 0, kSum = 1, kMaximum = 2, kFirstMatch = 3, kSumOfWinners = 4;

void main() {
  const uint part = ThreadIndex() / args.batches;
  if (part >= args.parts) return;
  const Place own = OfBatch(ThreadIndex() % args.batches);
  Floats a = args.a;
  Floats b = args.b;

  float total = kKind == kMaximum ? -kInfinity : kKind == kFirstMatch ? kInfinity : 0;
  const uint end = min((part + 1) * args.depth_per_part, args.depth);
  for (uint k = part * args.depth_per_part; k < end; ++k) {
    const Place place = Plus(own, OfDepth(k));
    uint index;
    if (!FindInA(place, index)) continue;
    const float x = a.at[index];
    if (kKind == kProducts) total += x * b.at[place.b];
    if (kKind == kSum) total += x;
    if (kKind == kMaximum) total = Larger(total, x);
    if (kKind == kFirstMatch && (x == b.at[place.b] || isnan(x))) total = min(total, float(k));
    if (kKind == kSumOfWinners && b.at[index] == float(k)) total += x;
  }
  args.c.at[part * args.size_of_c + own.c] = total;
}
