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

/// The names that every formula may use, in the order of their positions.
enum class Given : std::uint8_t { ranks, nodes, ranks_per_node, px, py, pz, rank, x, y, z, step };

/// The formulas of one application file, and the variables that they read. One thread at a time may
/// use them.
class Formulas {
 public:
  /// Positions among the variables and among the formulas.
  using Variable = std::size_t;
  using Id = std::size_t;

  struct Formula {
    /// What it gives, such as "work", and where it stands.
    std::string key;
    std::size_t line = 0;
    std::string text{};
    double number = 0;
    /// Null for a plain number.
    std::shared_ptr<mu::Parser> parser{};
    std::vector<std::string> names{};
    /// Set by `resolve`: the lets that it needs, each after those that it needs in turn, and all
    /// other variables that any of them reads.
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

  /// Once all are added: refuses unknown names and circles.
  void resolve();

  const Formula& operator[](Id id) const { return formulas_[id]; }
  std::span<const Formula> all() const { return formulas_; }
  const std::string& name_of(Variable variable) const { return names_[variable]; }

  double& value(Variable variable) { return values_[variable]; }
  double& value(Given given) { return values_[static_cast<Variable>(given)]; }

  /// With the variables as they are. It may be infinite or undefined.
  double evaluate(Id id);

  /// Of the last evaluation: the first of the formula's lets that was not finite, or else itself.
  const Formula& first_not_finite(Id id) const;

 private:
  void collect(Formula& formula, std::vector<Variable>& path);

  std::string file_name_;
  std::vector<std::string> names_;
  /// The parsers point into it.
  std::deque<double> values_;
  std::map<Variable, Id> lets_;
  std::vector<Formula> formulas_;
  std::set<const Formula*> collected_;
};

}  // namespace orrery::scenarios
