// Computes a Formula (kernels/formula.h) at one position of a block. Its steps are specialisation
// constants, so the driver compiles straight code that keeps each result in a register.
#include "math.glsl"

layout(constant_id = 0) const uint kRank = 1;
layout(constant_id = 1) const uint kNumLiterals = 0;
layout(constant_id = 2) const uint kTables = 0;  // These two have a bit for each operand.
layout(constant_id = 3) const uint kBools = 0;
layout(constant_id = 4) const uint kFold = 0;
layout(constant_id = 5) const uint kNumSteps = 1;

// The words of the arguments are the literals, the sizes of the block, and then each operand's
// address, offset and strides.
const uint kWordsPerOperand = 3 + kRank;

#define FOR_EACH_STEP(X) \
  X(6) X(7) X(8) X(9) X(10) X(11) X(12) X(13) X(14) X(15) X(16) X(17) X(18) X(19) X(20) X(21) \
  X(22) X(23) X(24) X(25) X(26) X(27) X(28) X(29) X(30) X(31) X(32) X(33) X(34) X(35) X(36) X(37) \
  X(38) X(39) X(40) X(41) X(42) X(43) X(44) X(45) X(46) X(47) X(48) X(49) X(50) X(51) X(52) X(53)
#define DECLARE_STEP(id) layout(constant_id = id) const uint kStep##id = 0;
#define LIST_STEP(id) kStep##id,
FOR_EACH_STEP(DECLARE_STEP)
const uint kMostSteps = 48;

// In the order of Primitive.
const uint kLoad = 0, kStore = 1, kLiteral = 2, kAdd = 3, kSubtract = 4, kMultiply = 5, kDivide = 6,
           kLarger = 7, kSmaller = 8, kLess = 9, kEqual = 10, kSelect = 11, kMagnitude = 12,
           kFloor = 13, kRound = 14, kSquareRoot = 15, kExp = 16, kExpm1 = 17, kLog = 18,
           kLog1p = 19, kPow = 20, kSin = 21, kCos = 22, kErfc = 23;

uint coordinates[kRank];
uint table_row;  // What a table has in the place of the first coordinate.
float results[kMostSteps];

void MoveTo(uint position) {
  [[unroll]] for (uint axis = kRank - 1; axis > 0; --axis) {
    const uint size = args.words[kNumLiterals + axis];
    coordinates[axis] = position % size;
    position /= size;
  }
  coordinates[0] = position;
}

uint FirstWordOf(uint operand) { return kNumLiterals + kRank + operand * kWordsPerOperand; }

uint64_t AddressOf(uint operand) {
  const uint first = FirstWordOf(operand);
  return packUint2x32(uvec2(args.words[first], args.words[first + 1]));
}

// A negative stride wraps around, and the sum wraps back.
uint IndexIn(uint operand) {
  const uint first = FirstWordOf(operand);
  const uint row = ((kTables >> operand) & 1) != 0 ? table_row : coordinates[0];
  uint index = args.words[first + 2] + row * args.words[first + 3];
  [[unroll]] for (uint axis = 1; axis < kRank; ++axis) {
    index += coordinates[axis] * args.words[first + 3 + axis];
  }
  return index;
}

bool HasBools(uint operand) { return ((kBools >> operand) & 1) != 0; }

float Load(uint operand) {
  const uint64_t address = AddressOf(operand);
  const uint index = IndexIn(operand);
  return HasBools(operand) ? float(uint(Bytes(address).at[index])) : Floats(address).at[index];
}

// The shader that includes this says what becomes of a result.
void Store(uint operand, float value);

// A step has a byte for its primitive, and one for each of three earlier steps or operands.
float Take(uint step) {
  const uint a = (step >> 8) & 255;
  const float x = results[a];
  const float y = results[(step >> 16) & 255];
  switch (step & 255) {
    case kLoad: return Load(a);
    case kStore: Store(a, y); return y;
    case kLiteral: return uintBitsToFloat(args.words[a]);
    case kAdd: { precise float z = x + y; return z; }
    case kSubtract: { precise float z = x - y; return z; }
    case kMultiply: { precise float z = x * y; return z; }
    case kDivide: return x / y;
    case kLarger: return Larger(x, y);
    case kSmaller: return Smaller(x, y);
    case kLess: return float(x < y);
    case kEqual: return float(x == y);
    case kSelect: return x != 0 ? y : results[step >> 24];
    case kMagnitude: return abs(x);
    case kFloor: return floor(x);
    case kRound: return roundEven(x);
    case kSquareRoot: return x < 0 ? kNan : sqrt(x);
    case kExp: return Exp(x);
    case kExpm1: return Expm1(x);
    case kLog: return Log(x);
    case kLog1p: return Log1p(x);
    case kPow: return Pow(x, y);
    case kSin: return Sin(x);
    case kCos: return Cos(x);
    case kErfc: return Erfc(x);
  }
  return 0;
}

void Evaluate() {
  const uint steps[kMostSteps] = {FOR_EACH_STEP(LIST_STEP)};
  [[unroll]] for (uint n = 0; n < kNumSteps; ++n) results[n] = Take(steps[n]);
}
