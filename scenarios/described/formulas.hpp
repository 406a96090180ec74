#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <set>
#include <span>
#include <string>
#include <vector>

namespace mu {
class Parser;
}

namespace orrery::scenarios {

inline constexpr std::size_t max_formula_length = 1000;

/// The built-in variables that every formula may use. Each value is also the variable's index.
enum class Given : std::uint8_t { ranks, nodes, ranks_per_node, px, py, pz, rank, x, y, z, step };

/// The formulas of one application file, and the variables that they read. One thread at a time may
/// use them.
class Formulas {
 public:
  /// Indices into the variables and into the formulas.
  using Variable = std::size_t;
  using Id = std::size_t;

  struct Formula {
    /// The TOML key, such as "work", and its line in the file.
    std::string key;
    std::size_t line = 0;
    std::string text{};
    double number = 0;
    /// Null for a plain number.
    std::shared_ptr<mu::Parser> parser{};
    std::vector<std::string> names{};
    /// Set by `resolve`: the [let] variables that the formula needs, in dependency order, and all
    /// other variables that it or they read.
    std::vector<Variable> lets{};
    std::set<Variable> inputs{};

    bool reads(Given given) const { return inputs.contains(static_cast<Variable>(given)); }
    bool reads_rank() const {
      return reads(Given::rank) || reads(Given::x) || reads(Given::y) || reads(Given::z);
    }
  };

  explicit Formulas(std::string file_name);
  Formulas(const Formulas&) = delete;
  Formulas& operator=(const Formulas&) = delete;

  /// These throw an InputError with the line.
  Variable declare(const std::string& name, std::size_t line);
  void declare_let(const std::string& name, Id formula);
  Id add(const std::string& key, std::size_t line, double number);
  Id add(const std::string& key, std::size_t line, const std::string& text);

  /// Call this once all formulas are added. It refuses unknown names and circular definitions.
  void resolve();

  const Formula& operator[](Id id) const { return formulas_[id]; }
  std::span<const Formula> all() const { return formulas_; }
  const std::string& name_of(Variable variable) const { return names_[variable]; }

  double& value(Variable variable) { return values_[variable]; }
  double& value(Given given) { return values_[static_cast<Variable>(given)]; }

  /// Uses the variables' current values. The result may be infinite or NaN.
  double evaluate(Id id);

  /// The first of the formula's lets that was not finite in the last evaluation, or else the
  /// formula itself.
  const Formula& first_not_finite(Id id) const;

 private:
  void collect(Formula& formula, std::vector<Variable>& path);

  std::string file_name_;
  std::vector<std::string> names_;
  /// A deque, because the parsers keep pointers into it.
  std::deque<double> values_;
  std::map<Variable, Id> lets_;
  std::vector<Formula> formulas_;
  std::set<const Formula*> collected_;
};

}  // namespace orrery::scenarios
