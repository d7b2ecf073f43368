// The arguments of a Contraction (kernels/contraction.h), and the places that its indices stand for.
layout(local_size_x = kThreadsPerGroup) in;

layout(constant_id = 0) const uint kBatchAxes = 0;
layout(constant_id = 1) const uint kRowAxes = 0;
layout(constant_id = 2) const uint kColumnAxes = 0;
layout(constant_id = 3) const uint kDepthAxes = 0;
layout(constant_id = 4) const bool kHasWindow = false;
layout(constant_id = 5) const bool kDividesWindow = false;

struct Axis {
  uint size;
  uint a, b, c;  // Its strides.
  int x, y, z;   // How it moves the position in the window's image.
};

struct ImageAxis {
  int origin;
  uint divisor, size, stride;
};

ARGUMENT_BLOCK Arguments {
  Floats a;
  Floats b;
  Floats c;
  uint batches, rows, columns, depth;
  uint depth_per_part, parts, size_of_c;
  ImageAxis image[3];
  Axis axes[];  // Of the batches, the rows, the columns and the depth.
};
ARGUMENTS

struct Place {
  uint a, b, c;
  ivec3 position;
};

Place Plus(Place p, Place q) {
  return Place(p.a + q.a, p.b + q.b, p.c + q.c, p.position + q.position);
}

Place Locate(uint index, uint first_axis, uint num_axes) {
  Place place = Place(0, 0, 0, ivec3(0));
  [[unroll]] for (uint n = num_axes; n > 0; --n) {
    const Axis axis = args.axes[first_axis + n - 1];
    const uint i = n == 1 ? index : index % axis.size;
    index /= axis.size;
    place = Plus(place, Place(i * axis.a, i * axis.b, i * axis.c,
                              int(i) * ivec3(axis.x, axis.y, axis.z)));
  }
  return place;
}

Place OfBatch(uint index) { return Locate(index, 0, kBatchAxes); }
Place OfRow(uint index) { return Locate(index, kBatchAxes, kRowAxes); }
Place OfColumn(uint index) { return Locate(index, kBatchAxes + kRowAxes, kColumnAxes); }
Place OfDepth(uint index) { return Locate(index, kBatchAxes + kRowAxes + kColumnAxes, kDepthAxes); }

// False where the window sees only padding.
bool FindInA(Place place, out uint index) {
  index = place.a;
  bool is_inside = true;
  [[unroll]] for (uint n = 0; n < (kHasWindow ? 3 : 0); ++n) {
    const ImageAxis axis = args.image[n];
    const int position = axis.origin + place.position[n];
    const uint i = kDividesWindow ? uint(position) / axis.divisor : uint(position);
    is_inside = is_inside && position >= 0 && i < axis.size &&
                (!kDividesWindow || i * axis.divisor == uint(position));
    index += i * axis.stride;
  }
  return is_inside;
}
