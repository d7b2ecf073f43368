// Functions that are right to a few units in the last place, and at the ends of their ranges.
// Vulkan asks far less of its own: its sine may be off by 1/2048, and its logarithm near 1 by all.

// exp(r) - 1, for |r| up to ln(2) / 2.
float Expm1OfSmall(float r) {
  const float tail = 1. / 24 + r * (1. / 120 + r * (1. / 720 + r * (1. / 5040)));
  return r + r * r * (1. / 2 + r * (1. / 6 + r * tail));
}

float PowerOfTwo(int n) { return intBitsToFloat((n + 127) << 23); }

float Exp(float x) {
  const float bounded = clamp(x, -88, 89);
  const float n = roundEven(bounded * 1.44269504);
  // ln(2) is in two parts, the first so short that its product is exact.
  precise float r = (bounded - n * 0.693359375) + n * 2.12194440e-4;
  precise float y =
      ((1 + Expm1OfSmall(r)) * PowerOfTwo(int(n) >> 1)) * PowerOfTwo((int(n) + 1) >> 1);
  return isnan(x) ? x : x < -87.4 ? 0 : y;
}

float Expm1(float x) { return abs(x) < 0.34 ? Expm1OfSmall(x) : Exp(x) - 1; }

// log(1 + f), for f from -0.4 to 0.42, by the series of 2 atanh(s).
float Log1pOfSmall(float f) {
  const float s = f / (2 + f);
  const float z = s * s;
  return 2 * (s + s * z * (1. / 3 + z * (1. / 5 + z * (1. / 7 + z * (1. / 9 + z * (1. / 11))))));
}

float Log(float x) {
  // x is m 2^e, with m between the roots of 1/2 and of 2.
  const int e = (floatBitsToInt(x) - 0x3F3504F3) >> 23;
  const float m = intBitsToFloat(floatBitsToInt(x) - (e << 23));
  const float y = float(e) * 0.693147181 + Log1pOfSmall(m - 1);
  if (abs(x) < 1.17549435e-38) return -kInfinity;
  if (isnan(x) || x < 0) return kNan;
  return isinf(x) ? x : y;
}

float Log1p(float x) { return abs(x) < 0.4 ? Log1pOfSmall(x) : Log(1 + x); }

float WithSignOf(float size, float x) { return floatBitsToInt(x) < 0 ? -size : size; }

float Pow(float x, float y) {
  // Multiplying keeps the powers of small integers exact.
  float square = abs(x);
  float product = 1;
  [[unroll]] for (uint bit = 0; bit < 5; ++bit) {
    if (((uint(min(abs(y), 32)) >> bit) & 1) != 0) product *= square;
    square *= square;
  }
  const bool is_whole = floor(y) == y;
  float size = is_whole && abs(y) < 32 ? (y < 0 ? 1 / product : product) : Exp(y * Log(abs(x)));
  if (x == 1 || (x == -1 && is_whole)) size = 1;
  if (x < 0 && !is_whole && !isinf(x)) return kNan;
  return is_whole && floor(y * 0.5) != y * 0.5 ? WithSignOf(size, x) : size;
}

// The sine of |x| plus some quarters of a turn.
float SineAfter(float x, uint quarters) {
  // The angle in turns is worked out in 64-bit integers, from the bits of 2 / pi that matter at x's
  // exponent. So a large x loses nothing.
  const uint kBits[7] = {0u,          0xA2F9836Eu, 0x4E441529u, 0xFC2757D1u,
                         0xF534DDC0u, 0xDB629599u, 0x3C439041u};
  const uint first = uint(max(int(bitfieldExtract(floatBitsToUint(x), 23, 8)) - 120, 0));
  const uint word = first / 32;
  const uint64_t factor = (packUint2x32(uvec2(kBits[word + 1], kBits[word])) << (first % 32)) |
                          ((uint64_t(kBits[word + 2]) << (first % 32)) >> 32);
  const uint64_t turn = factor * ((floatBitsToUint(x) & 0x7FFFFFu) | 0x800000u);
  const bool is_small = abs(x) < 0.785;
  const float r = is_small ? abs(x) : float(int64_t(turn << 2)) * 8.51530395e-20;  // pi / 2^65
  if (!is_small) quarters += uint((turn + (1ul << 61)) >> 62);

  const float z = r * r;
  const float sine = r + r * z * (-1. / 6 + z * (1. / 120 + z * (-1. / 5040 + z * (1. / 362880))));
  const float cosine =
      1 + z * (-1. / 2 + z * (1. / 24 + z * (-1. / 720 + z * (1. / 40320 - z * (1. / 3628800)))));
  const float y = (quarters & 1) == 0 ? sine : cosine;
  return isinf(x) || isnan(x) ? kNan : (quarters & 2) == 0 ? y : -y;
}

float Sin(float x) { return WithSignOf(SineAfter(x, 0), x); }
float Cos(float x) { return SineAfter(x, 1); }

// It has the fit of ScaledErfc in simd/math.h, and splits the square as Erfc does there.
float Erfc(float x) {
  const float size = min(abs(x), 10);
  const float t = 1 / (1 + 0.5 * size);
  const float u = t - 0.5;
  float p = -1.031614237e-1 + u * (9.548262379e-2 + u * (4.911256679e-2 - u * 6.024483661e-2));
  p = 5.589390973e-1 + u * (1.457504462e-1 + u * (-1.718704035e-1 + u * p));
  p = 5.107913725e-1 + u * (6.871608289e-1 + u * p);
  const float head = floor(size * 256) / 256;
  precise float rest = (head - size) * (head + size);
  const float y = Exp(-head * head) * (1 + Expm1OfSmall(rest)) * t * p;
  return isnan(x) ? x : x < 0 ? 2 - y : y;
}
