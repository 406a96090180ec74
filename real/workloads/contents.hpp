#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "scenarios/forms/form.hpp"

namespace orrery::real {

using Bytes = std::vector<std::byte>;

/// The initial values of a form's handles, and the check of their final ones. A runtime loads them,
/// warms up, loads them again, times the steps, and has one process check the results. This base
/// suits a form that writes each handle before reading it, and whose kernels check themselves.
class Contents {
 public:
  virtual ~Contents() = default;

  virtual std::vector<scenarios::Handle> initialised() const { return {}; }

  /// The warm-up may get different values, so that what it leaves in a buffer cannot pass for a
  /// result. Never called on a simulated machine.
  virtual Bytes initial(scenarios::Handle /*handle*/, scenarios::Purpose /*pass*/) const {
    return {};
  }

  /// The handles to check, in the order in which `take` gets them.
  virtual std::vector<scenarios::Handle> results() const { return {}; }
  virtual void take(scenarios::Handle /*handle*/, Bytes&& /*value*/) {}

  /// Results that are too large to collect, and that their owners check. Under MPI only.
  virtual std::vector<scenarios::Handle> results_at_home() const { return {}; }
  virtual void check_at_home(scenarios::Handle /*handle*/, const Bytes& /*value*/) const {}

  /// Returns the Result's `answer`. This and the other checks throw WrongAnswer.
  virtual std::optional<double> check() { return std::nullopt; }
};

/// The instance's run must outlive the Contents.
using MakeContents = std::unique_ptr<Contents>(const scenarios::Instance&);

/// Looks the workload up in the table in contents_table.cpp.
MakeContents contents_of;

}  // namespace orrery::real
