#include "core/state/variable_store.h"

#include "core/words.h"

namespace sluice::internal {

absl::StatusOr<std::shared_ptr<VariableState>> VariableStore::Declare(VariableState::Kind kind,
                                                                      const std::string& node_name,
                                                                      const Attrs& attrs) {
  const VariableState::Declaration declaration = {.name = SharedName(node_name, attrs),
                                                  .kind = kind,
                                                  .dtype = attrs.get<DType>("dtype"),
                                                  .shape = attrs.get<PartialShape>("shape")};
  auto variable = FindOrCreate<VariableState>(node_name, attrs, declaration);
  const VariableState::Declaration& first = variable->declaration();
  if (first.kind != kind || first.dtype != declaration.dtype ||
      !Merge(first.shape, declaration.shape)) {
    return InvalidArgument("another node shares the name %s, but declares another variable: %s%s",
                           Quoted(first.name), first.dtype, first.shape);
  }
  return variable;
}

std::string VariableStore::SharedName(const std::string& node_name, const Attrs& attrs) {
  const auto shared_name = attrs.get<std::string>("shared_name");
  return shared_name.empty() ? node_name : shared_name;
}

}  // namespace sluice::internal
