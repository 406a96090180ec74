#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

namespace orrery::scenarios {

/// What an argument means to the code that compares runs.
enum class Role : std::uint8_t {
  /// Runs that differ in it are of different kinds.
  option,
  /// A way to solve the same problem, which `advise` may change.
  method,
  /// The main measure of the problem's size, and a lesser one.
  size,
  second_size,
  /// How many independent parts the problem has.
  width
};

/// One of an application's run table columns. Applications that share a name share the object.
struct Argument {
  enum class Type : std::uint8_t { count, real, choice };

  std::string_view name;
  Type type = Type::count;
  double default_value = 0;
  double lowest = 0;
  double highest = 0;
  Role role = Role::option;
  bool required = false;
  /// Whether weak scaling can grow it with the job, as NAME_per_node or NAME_per_worker.
  bool grows = false;
  std::span<const std::string_view> choices{};
};

/// An argument together with the type of its values.
template <class Value>
struct Named : Argument {};

/// The arguments of a run that differ from their defaults.
class Values {
 public:
  bool has(const Argument& argument) const { return number(argument) != argument.default_value; }

  double number(const Argument& argument) const {
    for (const auto& [known, value] : values_) {
      if (known == &argument) return value;
    }
    return argument.default_value;
  }

  void set(const Argument& argument, double value);
  void reset(const Argument& argument) { set(argument, argument.default_value); }

  bool operator==(const Values&) const = default;

 private:
  /// Sorted by name, so that equal runs compare equal.
  std::vector<std::pair<const Argument*, double>> values_;
};

}  // namespace orrery::scenarios
