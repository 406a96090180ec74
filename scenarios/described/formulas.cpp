#include "scenarios/described/formulas.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include <fmt/ranges.h>
#include <muParser.h>

#include "scenarios/names.hpp"
#include "support/require.hpp"
#include "support/text.hpp"

namespace orrery::scenarios {
namespace {

constexpr auto given_names =
    name_list("ranks", "nodes", "ranks_per_node", "px", "py", "pz", "rank", "x", "y", "z", "step");
constexpr auto function_names = name_list("min", "max", "ceil", "floor", "mod", "sqrt", "log2");
constexpr std::size_t max_name_length = 40;
constexpr std::size_t max_names = 200;
constexpr std::string_view name_letters =
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789";

/// A min or max that propagates NaN, which a plain comparison would lose.
template <bool largest>
double extreme(const double* first, int count) {
  const std::span values(first, count);
  if (values.empty() || std::ranges::any_of(values, [](double value) { return std::isnan(value); }))
    return std::numeric_limits<double>::quiet_NaN();
  return largest ? std::ranges::max(values) : std::ranges::min(values);
}

std::shared_ptr<mu::Parser> new_parser() {
  auto parser = std::make_shared<mu::Parser>();
  // The optimiser reorders divisions, so a result that should be whole may fall just short.
  parser->EnableOptimizer(false);
  parser->ClearConst();
  parser->ClearFun();
  parser->DefineFun("min", extreme<false>);
  parser->DefineFun("max", extreme<true>);
  parser->DefineFun("ceil", +[](double value) { return std::ceil(value); });
  parser->DefineFun("floor", +[](double value) { return std::floor(value); });
  parser->DefineFun("sqrt", +[](double value) { return std::sqrt(value); });
  parser->DefineFun("log2", +[](double value) { return std::log2(value); });
  // The result has the divisor's sign, so that mod(x - 1, px) is a coordinate in the grid.
  parser->DefineFun("mod", +[](double a, double b) { return a - b * std::floor(a / b); });
  return parser;
}

/// muParser also has strings and assignment, which would let a formula change a size.
void check_letters(std::string_view text) {
  require(text.size() <= max_formula_length,
          "it is longer than the limit of {} characters; move parts into [let]",
          max_formula_length);
  require(text.find("**") == std::string_view::npos, "there is no **; write a power as a ^ b");
  require(text.find('%') == std::string_view::npos, "there is no %; write mod(a, b)");
  const std::string allowed = std::string(name_letters) + " \t\r\n.+-*/^()<>=!?:,&|";
  require(text.find_first_not_of(allowed) == std::string_view::npos,
          "it has a character that formulas lack; use names, numbers and + - * / ^ ( )");
  for (std::size_t at = text.find('='); at != std::string_view::npos; at = text.find('=', at + 1)) {
    if (at > 0 && std::string_view("<>!").find(text[at - 1]) != std::string_view::npos) continue;
    require(text.substr(at++).starts_with("=="), "a lone = would assign; compare with ==");
  }
}

[[noreturn]] void refuse_syntax(const mu::ParserError& error) {
  std::string cause = error.GetMsg();
  if (cause.ends_with('.')) cause.pop_back();
  throw InputError(
      fmt::format("{:.120}; a formula has + - * / ^, comparisons, a ? b : c, and the functions {}",
                  cause, fmt::join(function_names, ", ")));
}

}  // namespace

Formulas::Formulas(std::string file_name)
    : file_name_(std::move(file_name)),
      names_(given_names.begin(), given_names.end()),
      values_(given_names.size()) {}

Formulas::Variable Formulas::declare(const std::string& name, std::size_t line) {
  at_line(file_name_, line, [&] {
    require(!name.empty() && name.size() <= max_name_length &&
                std::isdigit(name.front() & 0x7f) == 0 &&
                name.find_first_not_of(name_letters) == std::string::npos,
            "'{:.60}' cannot stand in a formula; use up to {} letters, digits and underscores, "
            "with no digit first",
            name, max_name_length);
    require(std::ranges::count(names_, name) + std::ranges::count(function_names, name) == 0,
            "'{}' already means something in formulas; choose another name", name);
    require(names_.size() < given_names.size() + max_names,
            "more than the limit of {} sizes, lets and loop names; use fewer", max_names);
  });
  names_.push_back(name);
  values_.push_back(0);
  return names_.size() - 1;
}

void Formulas::declare_let(const std::string& name, Id formula) {
  lets_[declare(name, formulas_[formula].line)] = formula;
}

Formulas::Id Formulas::add(const std::string& key, std::size_t line, double number) {
  formulas_.push_back({.key = key, .line = line, .number = number});
  return formulas_.size() - 1;
}

Formulas::Id Formulas::add(const std::string& key, std::size_t line, const std::string& text) {
  Formula formula{.key = key, .line = line, .text = text};
  try {
    require(!trimmed(text).empty(), "it is empty; give a number or a formula");
    check_letters(text);
    try {
      formula.parser = new_parser();
      formula.parser->SetExpr(text);
      for (const auto& [name, place] : formula.parser->GetUsedVar()) formula.names.push_back(name);
    } catch (const mu::ParserError& error) {
      refuse_syntax(error);
    }
    require(formula.parser->GetNumResults() <= 1,
            "a comma splits it in two; write a decimal point, and no thousands marks");
  } catch (const InputError& error) {
    throw InputError(file_name_, line, fmt::format("{} = \"{:.80}\": {}", key, text, error.what()));
  }
  formulas_.push_back(std::move(formula));
  return formulas_.size() - 1;
}

void Formulas::collect(Formula& formula, std::vector<Variable>& path) {
  if (collected_.contains(&formula)) return;
  for (const std::string& name : formula.names) {
    const Variable variable = std::ranges::find(names_, name) - names_.begin();
    if (variable == names_.size()) {
      const std::vector<std::string_view> known(names_.begin(), names_.end());
      throw InputError(file_name_, formula.line,
                       fmt::format("unknown name '{:.60}' in {}; {}", name, formula.key,
                                   suggestion(name, known)));
    }
    formula.parser->DefineVar(name, &values_[variable]);
    if (!lets_.contains(variable)) {
      formula.inputs.insert(variable);
      continue;
    }
    if (const auto first = std::ranges::find(path, variable); first != path.end()) {
      std::string circle;
      for (const Variable each : std::span(first, path.end())) circle += names_[each] + " needs ";
      throw InputError(file_name_, formula.line,
                       fmt::format("these formulas go in a circle: {}{}; give one of them without "
                                   "the others",
                                   circle, name));
    }
    Formula& let = formulas_[lets_[variable]];
    path.push_back(variable);
    collect(let, path);
    path.pop_back();
    formula.inputs.insert(let.inputs.begin(), let.inputs.end());
    for (const Variable needed : let.lets) {
      if (std::ranges::count(formula.lets, needed) == 0) formula.lets.push_back(needed);
    }
    if (std::ranges::count(formula.lets, variable) == 0) formula.lets.push_back(variable);
  }
  collected_.insert(&formula);
}

void Formulas::resolve() {
  std::vector<Variable> path;
  for (Formula& formula : formulas_) collect(formula, path);
  // muParser finds some faults only when it first evaluates.
  for (const Formula& formula : formulas_) {
    at_line(file_name_, formula.line, [&] {
      try {
        if (formula.parser) formula.parser->Eval();
      } catch (const mu::ParserError& error) {
        refuse_syntax(error);
      }
    });
  }
}

double Formulas::evaluate(Id id) {
  const auto value_of = [](const Formula& formula) {
    return formula.parser ? formula.parser->Eval() : formula.number;
  };
  for (const Variable let : formulas_[id].lets) values_[let] = value_of(formulas_[lets_[let]]);
  return value_of(formulas_[id]);
}

const Formulas::Formula& Formulas::first_not_finite(Id id) const {
  for (const Variable let : formulas_[id].lets) {
    if (!std::isfinite(values_[let])) return formulas_[lets_.at(let)];
  }
  return formulas_[id];
}

}  // namespace orrery::scenarios
