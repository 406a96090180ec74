#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "scenarios/forms/form.hpp"

namespace orrery::real {

using Bytes = std::vector<std::byte>;

/// What a form's handles hold at the start, and must hold at the end. A runtime loads them, warms
/// up, loads them again, times the steps, and has one process check the results. This base is for
/// a form that writes each handle before it reads it, and whose kernels do their own checking.
class Contents {
 public:
  virtual ~Contents() = default;

  virtual std::vector<scenarios::Handle> initialised() const { return {}; }

  /// Other values for the warm-up keep what that leaves in a buffer from passing for a result.
  /// Never asked on a simulated machine.
  virtual Bytes initial(scenarios::Handle /*handle*/, scenarios::Purpose /*pass*/) const {
    return {};
  }

  /// In the order in which `take` gets them.
  virtual std::vector<scenarios::Handle> results() const { return {}; }
  virtual void take(scenarios::Handle /*handle*/, Bytes&& /*value*/) {}

  /// Results that are too large to collect, and that their owners check. Under MPI only.
  virtual std::vector<scenarios::Handle> results_at_home() const { return {}; }
  virtual void check_at_home(scenarios::Handle /*handle*/, const Bytes& /*value*/) const {}

  /// Returns the Result's `answer`. This and the other checks throw WrongAnswer.
  virtual std::optional<double> check() { return std::nullopt; }
};

/// The instance's run must outlive them.
using MakeContents = std::unique_ptr<Contents>(const scenarios::Instance&);

/// From the table in contents_table.cpp.
MakeContents contents_of;

}  // namespace orrery::real
