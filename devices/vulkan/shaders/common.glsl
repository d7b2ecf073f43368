// What every shader starts with. It then declares a block `Arguments`, and ARGUMENTS after that.
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_control_flow_attributes : require
#extension GL_EXT_shader_8bit_storage : require
#extension GL_EXT_shader_explicit_arithmetic_types_int8 : require
#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require
#extension GL_EXT_spirv_intrinsics : require

// SignedZeroInfNanPreserve. Without it, a driver may assume that no float is infinite or NaN.
spirv_execution_mode(extensions = ["SPV_KHR_float_controls"], capabilities = [4466], 4461, 32);

#define BLOCK layout(buffer_reference, std430, buffer_reference_align = 4) buffer
#define ARGUMENT_BLOCK layout(buffer_reference, std430, buffer_reference_align = 8) readonly buffer
#define ARGUMENTS layout(push_constant) uniform Push { Arguments args; };

BLOCK Floats { float at[]; };
BLOCK Words { uint at[]; };
BLOCK Bytes { uint8_t at[]; };

// Lavapipe ends a thread's loops after 65,535 turns in all, and a real GPU is reset if a shader
// takes too long. So the host cuts up whatever would take more than half as many.

const uint kThreadsPerGroup = 256;
#define kInfinity uintBitsToFloat(0x7F800000u)
#define kNan uintBitsToFloat(0x7FC00000u)

uint GroupIndex() { return gl_WorkGroupID.y * gl_NumWorkGroups.x + gl_WorkGroupID.x; }
uint ThreadIndex() { return GroupIndex() * kThreadsPerGroup + gl_LocalInvocationIndex; }

// NaN wins, as it does in TensorFlow.
float Larger(float x, float y) { return x < y || isnan(y) ? y : x; }
float Smaller(float x, float y) { return y < x || isnan(y) ? y : x; }
