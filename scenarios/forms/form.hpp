#pragma once

#include <optional>
#include <span>
#include <vector>

#include "scenarios/forms/call.hpp"
#include "scenarios/forms/layout.hpp"
#include "scenarios/forms/steps.hpp"

namespace orrery::scenarios {

enum class Purpose : std::uint8_t { model, warm_up, measure };

/// What an application makes a form from. The runs must outlive that form.
struct Instance {
  const Run& run;
  Purpose purpose = Purpose::model;
  Layout layout{run};
  /// Folding may ask for fewer than the run has, and for only some rounds.
  long steps = run.steps;
  std::optional<long> rounds{};
  /// Other runs of the same application, to go on at the same time.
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

  /// Which of its owner's workers has it, where the runtime does not choose.
  virtual long worker(Handle /*handle*/) const { return 0; }

  /// Equal for steps that differ at most in their tasks' work. By default from steps().
  virtual std::vector<long> signature(long step) const;
};

}  // namespace orrery::scenarios
