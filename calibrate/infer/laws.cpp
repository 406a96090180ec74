#include "calibrate/infer/laws.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include <fmt/ranges.h>

#include "support/text.hpp"

namespace orrery::calibrate::infer {
namespace {

constexpr std::array<std::string_view, 3> side_names{"px", "py", "pz"};

/// Complexity is counted in nats. Each fitted number past the first costs this much.
constexpr double cost_of_a_number = 2.5;
constexpr double cost_of_ignoring_sizes = 2.5;

/// A factor of a formula, whose text starts with its operator.
struct Term {
  std::function<std::string(int)> text;
  std::function<double(const Sample&)> value;
  double complexity = 0;
  bool shrinks = false;
  /// The size's name, if the term is a whole power of one size.
  std::string size{};
  /// False if it depends on the ranks in any other way than by dividing the work among them.
  bool is_usual = true;
};

Term term(const std::string& text, std::function<double(const Sample&)> value, double complexity,
          bool shrinks = false) {
  return {[text](int) { return text; }, std::move(value), complexity, shrinks};
}

Term one() {
  return term("", [](const Sample&) { return 1.0; }, 0);
}

Term operator*(const Term& a, const Term& b) {
  return {[=](int along) { return a.text(along) + b.text(along); },
          [=](const Sample& sample) { return a.value(sample) * b.value(sample); },
          a.complexity + b.complexity, a.shrinks || b.shrinks,
          a.size.empty()   ? b.size
          : b.size.empty() ? a.size
                           : ""};
}

double ranks_of(const Sample& sample) {
  return static_cast<double>(sample.sides[0] * sample.sides[1] * sample.sides[2]);
}

struct Power {
  std::string_view text;
  double exponent;
  double complexity;
};

constexpr std::array<Power, 6> powers{{{"", 1, 0.4},
                                       {"^2", 2, 0.6},
                                       {"^3", 3, 0.6},
                                       {"^(2 / 3)", 2.0 / 3, 1},
                                       {"^(1 / 3)", 1.0 / 3, 1},
                                       {"^(1 / 2)", 0.5, 1}}};

Term power_of(const std::string& size, const Power& power) {
  Term raised = term(
      fmt::format(" * {}{}", size, power.text),
      [=](const Sample& sample) { return std::pow(sample.sizes.at(size), power.exponent); },
      power.complexity);
  if (power.exponent >= 1) raised.size = size;
  return raised;
}

class Fitter {
 public:
  Fitter(std::span<const Sample> samples, int axes, Quantity quantity)
      : samples_(samples), axes_(axes), quantity_(quantity) {
    constexpr std::size_t most_sizes = 4;
    for (const auto& [name, value] : samples.front().sizes) {
      const auto differs = [&, &key = name, first = value](const Sample& sample) {
        return sample.sizes.at(key) != first;
      };
      if (std::ranges::any_of(samples, differs) && varying_.size() < most_sizes)
        varying_.push_back(name);
    }
    if (varying_.empty() && samples.front().sizes.size() == 1)
      fixed_ = samples.front().sizes.begin()->first;
  }

  Law best() {
    const std::vector<Term> of_layout = layout_terms();
    for (const Term& of_sizes : size_terms()) {
      for (const Term& layout : of_layout) {
        of_sizes_ = of_sizes.text(0);
        Term shape = of_sizes * layout;
        shape.is_usual = &layout - of_layout.data() < 2;
        // Under weak scaling a constant fits as well, but would be wrong everywhere else. Only a
        // collective's size, such as that of a global sum, often really is constant.
        const bool may_be_fixed = quantity_ == Quantity::other_bytes && layout.complexity == 0;
        if (!varying_.empty() && of_sizes.complexity == 0 && !may_be_fixed)
          shape.complexity += cost_of_ignoring_sizes;
        consider_multiple(shape);
        consider_with_constant(shape);
      }
    }
    if (quantity_ == Quantity::halo_bytes) consider_ghost_layers();
    consider_power_laws();
    return best_.value();
  }

 private:
  std::vector<Term> size_terms() const {
    std::vector<Term> terms{one()};
    for (const std::string& size : varying_) {
      for (std::size_t index = terms.size(); index-- > 0;) {
        for (const Power& power : powers) {
          terms.push_back(terms[index] * power_of(size, power));
          if (quantity_ != Quantity::computing || varying_.size() > 1) continue;
          terms.push_back(
              terms.back() *
              term(
                  fmt::format(" * log2({} + 1)", size),
                  [=](const Sample& sample) { return std::log2(sample.sizes.at(size) + 1); }, 1));
        }
      }
    }
    return terms;
  }

  /// One over the product of the grid's sides along the message's axes, or else along the others.
  Term over_sides(bool along_it, double complexity) const {
    const auto counts = [=](int along, int axis) { return ((along >> axis & 1) == 1) == along_it; };
    return {[=, axes = axes_](int along) {
              std::string text;
              for (int axis = 0; axis < axes; ++axis)
                text += counts(along, axis) ? fmt::format(" / {}", side_names.at(axis)) : "";
              return text;
            },
            [=](const Sample& sample) {
              double value = 1;
              for (int axis = 0; axis < scenarios::max_axes; ++axis)
                value /=
                    counts(sample.along, axis) ? static_cast<double>(sample.sides.at(axis)) : 1;
              return value;
            },
            complexity, true};
  }

  /// The usual two come first.
  std::vector<Term> layout_terms() const {
    const auto of_ranks = [](const char* text, double exponent, double complexity) {
      return term(
          text, [=](const Sample& sample) { return std::pow(ranks_of(sample), exponent); },
          complexity, exponent < 0);
    };
    const Term share = of_ranks(" / ranks", -1, quantity_ == Quantity::computing ? 0 : 0.5);
    const Term others =
        term(" * (ranks - 1)", [](const Sample& sample) { return ranks_of(sample) - 1; }, 1.2);
    std::vector<Term> terms{one(), share, of_ranks(" / ranks^2", -2, 1),
                            of_ranks(" * ranks", 1, 1.5)};
    const Term levels =
        term(" * log2(ranks)", [](const Sample& sample) { return std::log2(ranks_of(sample)); }, 2);
    if (quantity_ == Quantity::computing || quantity_ == Quantity::growth)
      terms.insert(terms.end(),
                   {others, others * share, others * terms[2], levels, share * levels});
    if (axes_ == 1) return terms;
    terms.push_back(
        of_ranks(axes_ == 2 ? " / ranks^(1 / 2)" : " / ranks^(2 / 3)", 1.0 / axes_ - 1, 2));
    if (quantity_ == Quantity::computing) return terms;
    // A halo is expected to be a face of a rank's box, so that term wins a tie with a constant.
    terms.push_back(over_sides(false, quantity_ == Quantity::halo_bytes ? -0.7 : 1));
    terms.push_back(over_sides(true, 1.2));
    terms.push_back(share * over_sides(true, 0.3));
    return terms;
  }

  /// The mean of log(sample / `shape`), and the sum of the squared deviations from it.
  std::pair<double, double> spread_around(const std::function<double(const Sample&)>& shape) const {
    double sum = 0;
    double squares = 0;
    for (const Sample& sample : samples_) {
      const double log_ratio = std::log(sample.value / shape(sample));
      sum += log_ratio;
      squares += log_ratio * log_ratio;
    }
    return {sum / count_, std::max(squares - sum * sum / count_, 0.0)};
  }

  void consider(Law law, int numbers, double complexity) {
    const bool is_last_resort = quantity_ == Quantity::growth && law.is_power_law;
    if (numbers > 1 && count_ <= numbers && !is_last_resort) return;
    law.of_sizes = of_sizes_;
    const auto [mean, squares] = spread_around(law.value);
    const double misfit = squares + count_ * mean * mean;
    law.error = std::sqrt(misfit / count_);
    // A grid code's bytes are exact. A particle code's are noisy, and times more so, so no law
    // gains by fitting below that noise. Two constants fit easily, so their test is stricter.
    constexpr double exact_noise = 0.002;
    law.is_exact = law.error < (numbers == 1 ? exact_noise : 0.01 * exact_noise);
    if (quantity_ == Quantity::growth && !law.is_exact && !is_last_resort) return;
    const double noise = quantity_ == Quantity::computing ? 0.06
                         : law.is_exact                   ? exact_noise
                                                          : particle_noise;
    const double deviation = std::sqrt(misfit / std::max(count_ - numbers, 1.0));
    law.cost = count_ * std::log(std::hypot(deviation, noise) / exact_noise) + complexity +
               cost_of_a_number * (numbers - 1);
    if (std::isfinite(law.cost) && (!best_ || law.cost < best_->cost)) best_ = std::move(law);
  }

  static bool is_whole(double number) {
    return number > 0.5 && std::abs(number / std::round(number) - 1) < 1e-3 &&
           (number < 100 || std::abs(number - std::round(number)) < 1e-3);
  }

  Law multiple_of(const Term& shape, double factor) const {
    Law law{[=](int along) { return number_text(factor) + shape.text(along); },
            [=](const Sample& sample) { return factor * shape.value(sample); }};
    law.shrinks_with_ranks = shape.shrinks;
    if (quantity_ == Quantity::halo_bytes && (axes_ == 1 || shape.shrinks)) {
      law.length = shape.size;
      law.least_length = 1;
    }
    return law;
  }

  void consider_multiple(Term shape) {
    double factor = std::exp(spread_around(shape.value).first);
    // Include a size that never varies only if the remaining factor is a whole number of bytes.
    for (int index = 2; index >= 0 && !fixed_.empty() && quantity_ != Quantity::computing;
         --index) {
      Term power = power_of(fixed_, powers.at(index));
      power.complexity = 0;
      if (!is_whole(factor / power.value(samples_.front())) || !shape.size.empty() || factor <= 64)
        continue;
      factor /= power.value(samples_.front());
      shape = power * shape;
    }
    const bool is_exact = quantity_ != Quantity::computing && is_whole(factor);
    const Law law = multiple_of(shape, is_exact ? std::round(factor) : factor);
    consider(law, 1, complexity_of(shape, law, 1) - (is_exact ? 0.3 : 0));
  }

  /// Fits factor * shape + constant, by least squares on the relative errors.
  void consider_with_constant(const Term& shape) {
    double aa = 0, ab = 0, bb = 0, a = 0, b = 0;
    for (const Sample& sample : samples_) {
      const double first = shape.value(sample) / sample.value;
      const double second = 1 / sample.value;
      aa += first * first;
      ab += first * second;
      bb += second * second;
      a += first;
      b += second;
    }
    const double determinant = aa * bb - ab * ab;
    const double factor = (a * bb - b * ab) / determinant;
    const double constant = (b * aa - a * ab) / determinant;
    if (determinant < 1e-9 * aa * bb || factor <= 0 || constant <= 0) return;
    const Law scaled = multiple_of(shape, factor);
    Law law = scaled;
    law.text = [=](int along) {
      return fmt::format("{} + {}", scaled.text(along), number_text(constant));
    };
    law.value = [=](const Sample& sample) { return scaled.value(sample) + constant; };
    // Nearly every program has some work that its ranks do not divide.
    const bool is_amdahls = quantity_ == Quantity::computing && shape.is_usual && shape.shrinks;
    consider(law, 2, complexity_of(shape, law, 2) - (is_amdahls ? cost_of_a_number - 0.2 : 0));
  }

  /// Among many shapes, one will fit a few noisy times by chance.
  double complexity_of(const Term& shape, const Law& law, int numbers) const {
    const double clear_error = count_ > numbers + 1 ? 0.01 : 0.0005;
    constexpr double cost_of_being_unusual = 3;
    const bool is_doubtful = quantity_ == Quantity::computing && !shape.is_usual &&
                             spread_around(law.value).second > count_ * clear_error * clear_error;
    return shape.complexity + (is_doubtful ? cost_of_being_unusual : 0);
  }

  /// A face's sides may be longer by the ghost cells of all other axes, or of those that were
  /// exchanged before it, which are the lower or the higher ones.
  enum class Ghosts : std::uint8_t { all, lower, higher };

  Term face_with_ghosts(const Term& length, bool is_split, Ghosts ghosts, double width) const {
    const auto has_ghosts = [=](int along, int axis) {
      return ghosts == Ghosts::all || (ghosts == Ghosts::lower) == (1 << axis < along);
    };
    return {[=, axes = axes_](int along) {
              std::string text;
              for (int axis = 0; axis < axes; ++axis) {
                if ((along >> axis & 1) == 1) continue;
                const std::string whole = length.text(0).empty() ? "1" : length.text(0).substr(3);
                const std::string side =
                    is_split ? fmt::format("{} / {}", whole, side_names.at(axis)) : whole;
                text += has_ghosts(along, axis)
                            ? fmt::format(" * ({} + {})", side, number_text(width))
                            : " * " + side;
              }
              return text;
            },
            [=, axes = axes_](const Sample& sample) {
              double area = 1;
              for (int axis = 0; axis < axes; ++axis) {
                if ((sample.along >> axis & 1) == 1) continue;
                area *= length.value(sample) /
                            (is_split ? static_cast<double>(sample.sides.at(axis)) : 1) +
                        (has_ghosts(sample.along, axis) ? width : 0);
              }
              return area;
            },
            length.complexity - 1.5, is_split};
  }

  /// Ternary search for the minimum of a unimodal function between `lowest` and `highest`.
  static double least_at(double lowest, double highest,
                         const std::function<double(double)>& function) {
    for (int round = 0; round < 60; ++round) {
      const double third = (highest - lowest) / 3;
      (function(lowest + third) < function(highest - third) ? highest -= third : lowest += third);
    }
    return lowest;
  }

  void consider_ghost_layers() {
    std::vector<Term> lengths;
    if (varying_.empty()) lengths.push_back(fixed_.empty() ? one() : power_of(fixed_, powers[0]));
    for (const std::string& size : varying_) {
      for (const int index : {0, 4, 5}) lengths.push_back(power_of(size, powers.at(index)));
    }
    for (const Term& length : axes_ > 1 ? lengths : std::vector<Term>()) {
      for (const bool is_split : {true, false}) {
        for (const Ghosts ghosts : {Ghosts::all, Ghosts::lower, Ghosts::higher}) {
          // A 2D grid of ranks may split a 3D box.
          for (const Term& depth : axes_ == 2 ? std::vector{one(), length} : std::vector{one()})
            consider_ghost_layer(length, depth, is_split, ghosts);
        }
      }
    }
  }

  void consider_ghost_layer(const Term& length, const Term& depth, bool is_split, Ghosts ghosts) {
    const auto face = [&](double width) {
      return depth * face_with_ghosts(length, is_split, ghosts, width);
    };
    const double width = least_at(0, length.value(samples_.front()), [&](double each) {
      return spread_around(face(each).value).second;
    });
    Law law = multiple_of(face(width), std::exp(spread_around(face(width).value).first));
    law.length = !is_split ? "" : length.text(0).empty() ? "1" : length.text(0).substr(3);
    law.least_length = width / 2;
    consider(law, 2, face(width).complexity);
  }

  void consider_power_laws() {
    constexpr double cost_of_having_no_mechanism = 2;
    for (const Term& of_sizes : varying_.size() == 1 ? size_terms() : std::vector{one()}) {
      of_sizes_ = of_sizes.text(0);
      const auto shape = [&](double exponent) {
        return of_sizes *
               term(
                   fmt::format(" * ranks^({:.3f})", exponent),
                   [=](const Sample& sample) { return std::pow(ranks_of(sample), exponent); }, 0,
                   exponent < 0);
      };
      // No rank's traffic or waiting keeps growing faster than the ranks do.
      const bool is_growth = quantity_ == Quantity::growth;
      const Term best = shape(count_ == 1 ? 0 : least_at(-3, is_growth ? 1 : 2, [&](double each) {
        return spread_around(shape(each).value).second;
      }));
      Law law = multiple_of(best, is_growth ? samples_.front().value / best.value(samples_.front())
                                            : std::exp(spread_around(best.value).first));
      law.is_power_law = true;
      law.length.clear();
      consider(law, 2, best.complexity + cost_of_having_no_mechanism);
    }
  }

  std::span<const Sample> samples_;
  double count_ = static_cast<double>(samples_.size());
  int axes_;
  Quantity quantity_;
  std::vector<std::string> varying_;
  /// The only size, if it is the same in all samples.
  std::string fixed_;
  /// That part of the formulas which are being considered.
  std::string of_sizes_;
  std::optional<Law> best_;
};

}  // namespace

std::string number_text(double number) {
  const bool is_whole = number >= 1000 || std::abs(number - std::round(number)) < 1e-4 * number;
  return is_whole ? fmt::format("{:.0f}", number) : fmt::format("{:.4g}", number);
}

std::string as_value(const std::string& formula) {
  return to_number(formula) ? formula : '"' + formula + '"';
}

std::string as_factor(const Law& law) {
  const std::string text = law.text(0);
  return text.find(" + ") == std::string::npos ? text : '(' + text + ')';
}

std::string fit_in_words(const Law& law) {
  if (law.error < 1e-4) return "exact in all recordings";
  return fmt::format("{}fitted within {:.2g}%", law.is_power_law ? "a power law, " : "",
                     100 * law.error);
}

Law fit_law(std::span<const Sample> samples, int axes, Quantity quantity) {
  return Fitter(samples, axes, quantity).best();
}

std::string fit_count(std::span<const Sample> samples, int axes) {
  std::vector<Term> counts{term("ranks", ranks_of, 0)};
  for (int axis = 0; axes > 1 && axis < axes; ++axis) {
    counts.push_back(term(
        std::string(side_names.at(axis)),
        [=](const Sample& sample) { return static_cast<double>(sample.sides.at(axis)); }, 0));
  }
  for (const auto& [name, value] : samples.front().sizes)
    counts.push_back(
        term(name, [key = name](const Sample& sample) { return sample.sizes.at(key); }, 0));
  for (const Term& count : std::vector(counts)) {
    counts.push_back(term(
        fmt::format("ceil(log2({}))", count.text(0)),
        [=](const Sample& sample) { return std::ceil(std::log2(count.value(sample))); }, 0));
  }
  for (const Term& count : counts) {
    for (const int less : {0, 1}) {
      const double factor =
          std::round(samples.front().value / (count.value(samples.front()) - less));
      const auto is_exact = [&](const Sample& sample) {
        return std::abs(factor * (count.value(sample) - less) / sample.value - 1) < 0.02;
      };
      if (!std::ranges::all_of(samples, is_exact)) continue;
      const std::string text = count.text(0) + (less == 1 ? " - 1" : "");
      return factor == 1 ? text : fmt::format("{} * ({})", factor, text);
    }
  }
  return "";
}

}  // namespace orrery::calibrate::infer
