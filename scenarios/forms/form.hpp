#pragma once

#include <optional>
#include <span>
#include <vector>

#include "scenarios/forms/call.hpp"
#include "scenarios/forms/layout.hpp"
#include "scenarios/forms/steps.hpp"

namespace orrery::scenarios {

enum class Purpose : std::uint8_t { model, warm_up, measure };

/// What an application makes a Program or TaskFlow from. The runs must outlive that form.
struct Instance {
  const Run& run;
  Purpose purpose = Purpose::model;
  Layout layout{run};
  /// Folding (simulating a few steps in place of all) may ask for fewer steps, and fewer rounds.
  long steps = run.steps;
  std::optional<long> rounds{};
  /// Other runs of the same application that execute at the same time.
  std::span<const Run> companions{};
};

/// What a Program and a TaskFlow have in common: steps, and data. Nothing is stored; each part is
/// generated when it is asked for. One thread at a time may use a form.
class Form {
 public:
  virtual ~Form() = default;

  virtual Steps steps() const = 0;

  virtual long handles() const = 0;
  virtual long bytes(Handle handle) const = 0;
  virtual long owner(Handle handle) const = 0;

  /// Which of the owner's workers has the handle, where the runtime does not choose.
  virtual long worker(Handle /*handle*/) const { return 0; }

  /// A key that is equal for steps that differ at most in their tasks' work. By default it is
  /// derived from steps().
  virtual std::vector<long> signature(long step) const;
};

}  // namespace orrery::scenarios
