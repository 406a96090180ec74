#pragma once

#include <string>
#include <vector>

#include "cli/report/chart.hpp"

namespace orrery::cli::report {

struct Tick {
  double value;
  std::string label;
};

/// The range of an axis that holds some values.
class Range {
 public:
  Range(Scale scale, const std::vector<double>& values);

  /// From 0 to 1; a value outside the range is put at its end.
  double share(double value) const;

  /// The finest round ones that leave each label `needed_share` of the axis.
  std::vector<Tick> ticks(const std::function<double(const std::string&)>& needed_share) const;

 private:
  /// From fine to coarse.
  std::vector<double> round_values(int coarseness) const;

  Scale scale_;
  double low_ = 1;
  double high_ = 1;
};

}  // namespace orrery::cli::report
