#include "model/costs/parameters.hpp"

#include <limits>

#include "support/error.hpp"

namespace orrery::model {

ParameterId Parameters::obtain(Parameter assumed) {
  if (list_.size() + 1 >= std::numeric_limits<ParameterId>::max()) {
    throw InputError("a model has at most 65,000 parameters; fit fewer programs at once");
  }
  const auto [entry, is_new] = ids_.try_emplace(assumed.name, list_.size());
  if (is_new) {
    list_.push_back(std::move(assumed));
  } else {
    list_[entry->second].limit = assumed.limit;
  }
  return entry->second;
}

void Parameters::set(Parameter parameter) {
  const ParameterId id = obtain(parameter);
  list_[id] = std::move(parameter);
}

const Parameter* Parameters::find(std::string_view name) const {
  const auto entry = ids_.find(name);
  return entry == ids_.end() ? nullptr : &list_[entry->second];
}

}  // namespace orrery::model
