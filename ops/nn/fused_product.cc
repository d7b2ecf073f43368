#include "ops/nn/fused_product.h"

#include "ops/op_kit.h"

namespace sluice::internal {
namespace {

absl::Status FusedProductShape(const ProductShapeRule& product_shape, ShapeContext& c) {
  if (c.num_inputs() > 4) return InvalidArgument("it takes at most one addend");
  SLUICE_ASSIGN_OR_RETURN(const PartialShape shape, product_shape(c));
  const Dim channels = shape.dim(ChannelAxis(c.attr<std::string>("data_format")));
  SLUICE_RETURN_IF_ERROR(InputLike(c, 2, {channels}, "an element for each channel"));
  if (const auto& scale = *c.attrs().get_if<std::vector<float>>("scale");
      !scale.empty() &&
      (c.attr<DType>("T") != DType::kFloat || !Compatible(channels, std::ssize(scale)))) {
    return InvalidArgument("a scale is for float32, and has an element for each channel");
  }
  if (c.num_inputs() == 4) SLUICE_RETURN_IF_ERROR(InputLike(c, 3, shape, "like the product"));
  return c.set_output(0, shape);
}

}  // namespace

OpSpec FusedFormOf(OpSpec product, ProductShapeRule shape, const std::string& types) {
  product.summary = "activation(" + product.name + " * scale + bias + addend), in one pass.";
  product.name.insert(0, "_Biased");
  product.inputs.insert(product.inputs.end(), {"bias: T", "addend: num_addends * T"});
  std::erase_if(product.attrs, [](const std::string& attr) { return attr.starts_with("T:"); });
  product.attrs.insert(product.attrs.end(),
                       {"T: " + types, "num_addends: int >= 0 = 0", "scale: list(float) = []",
                        "activation: {Identity, Relu, Relu6} = Identity"});
  product.shape = std::bind_front(FusedProductShape, std::move(shape));
  product.gradient = {};
  return product;
}

}  // namespace sluice::internal
