#pragma once

#include <string>
#include <vector>

#include "cli/report/chart.hpp"

namespace orrery::cli::report {

struct Tick {
  double value;
  std::string label;
};

/// An axis range that covers the given values.
class Range {
 public:
  Range(Scale scale, const std::vector<double>& values);

  /// A value's position along the axis, from 0 to 1. Values outside the range are clamped.
  double share(double value) const;

  /// The densest round-numbered ticks that leave each label `needed_share` of the axis.
  std::vector<Tick> ticks(const std::function<double(const std::string&)>& needed_share) const;

 private:
  /// Round tick values. A higher `coarseness` gives fewer.
  std::vector<double> round_values(int coarseness) const;

  Scale scale_;
  double low_ = 1;
  double high_ = 1;
};

}  // namespace orrery::cli::report
