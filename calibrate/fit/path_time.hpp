#pragma once

#include <algorithm>
#include <cmath>

namespace orrery::calibrate {

/// How the time along a critical path changes when the costs on it do.
class PathTime {
 public:
  /// A cost that has `share` of the time is multiplied by `factor`, whose logarithm is
  /// `log_factor`. Returns its new share of the old time.
  double add(double share, double log_factor, double factor) {
    // Folding subtracts paths, which can leave a negative share. Treat it as a linear term.
    if (share <= 0) {
      linear_ += share * log_factor;
      return share;
    }
    shares_ += share;
    changed_shares_ += share * factor;
    return share * factor;
  }

  /// log(new time / old time).
  double log_ratio() const { return whole() * std::log(scaled_ratio()) + linear_; }

  double scaled_ratio() const { return (whole() - shares_ + changed_shares_) / whole(); }

 private:
  /// Shares add up to more than 1 where two costs multiply.
  double whole() const { return std::max(shares_, 1.0); }

  double shares_ = 0;
  double changed_shares_ = 0;
  double linear_ = 0;
};

}  // namespace orrery::calibrate
