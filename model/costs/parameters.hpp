#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace orrery::model {

enum class ParameterKind : std::uint8_t {
  /// Time grows with it.
  cost,
  /// A cost that matters only once it exceeds another, such as a floor or a serial thread's time.
  bottleneck,
  /// A share of the platform's bandwidth: time falls with it.
  efficiency,
  /// A threshold that switches behaviour. It is not refined together with the costs.
  size
};

struct Parameter {
  std::string name;
  std::string unit;
  double value = 0;
  /// The standard deviation of its logarithm: 0.1 is about 10%.
  double log_sd = 0;
  ParameterKind kind = ParameterKind::cost;
  /// False if the value is assumed.
  bool fitted = false;
  /// The best value that the hardware allows, or 0 for none. It follows from the platform, so a
  /// model does not store it.
  double limit = 0;

  /// d log(time) / d log(value) for the time that it causes.
  double exponent() const { return kind == ParameterKind::efficiency ? -1 : 1; }

  /// The fraction of this parameter's time that would remain if it were at its limit. Above 1, the
  /// value is better than the hardware allows.
  double share_at_limit() const {
    if (limit == 0 || value == 0) return 0;
    return kind == ParameterKind::efficiency ? value / limit : limit / value;
  }
};

using ParameterId = std::uint16_t;

/// A model's parameters, including the defaults that a simulation had to add.
class Parameters {
 public:
  /// Looks the parameter up by name, and adds `assumed` if it is missing. Either way its limit is
  /// set from `assumed`.
  ParameterId obtain(Parameter assumed);

  /// Adds or replaces.
  void set(Parameter parameter);

  const Parameter* find(std::string_view name) const;
  const Parameter& operator[](ParameterId id) const { return list_[id]; }
  const std::vector<Parameter>& all() const { return list_; }

 private:
  std::vector<Parameter> list_;
  std::map<std::string, ParameterId, std::less<>> ids_;
};

}  // namespace orrery::model
