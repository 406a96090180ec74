#pragma once

#include <map>
#include <string>
#include <string_view>

namespace orrery::calibrate {

/// What is believed of a model's errors before any run: positive numbers by name. priors.toml has
/// the learnt ones, and docs/how-it-works/intervals.md says what they mean.
class Priors {
 public:
  using Values = std::map<std::string, double, std::less<>>;

  explicit Priors(Values values = {}) : values_(std::move(values)) {}

  /// Throws std::out_of_range for an unknown name.
  double operator[](const std::string& name) const { return values_.at(name); }

  /// A factor for one kind of program or device. It is 1 where no case has taught another.
  double factor(const std::string& name) const {
    const auto found = values_.find(name);
    return found == values_.end() ? 1 : found->second;
  }

  void set(const std::string& name, double value) { values_[name] = value; }
  const Values& values() const { return values_; }

 private:
  Values values_;
};

const Priors& shipped_priors();

}  // namespace orrery::calibrate
