#pragma once

#include "model/costs/cost.hpp"
#include "model/costs/roofline.hpp"
#include "scenarios/forms/call.hpp"
#include "scenarios/forms/kernel.hpp"

namespace orrery::model {

/// The ends of the names of the factors on a described kernel's memory time, and on its working
/// set.
inline constexpr std::string_view memory_suffix = ".memory_factor";
inline constexpr std::string_view working_set_suffix = ".working_set_factor";

/// In the name of the number of items that fill a device.
inline constexpr std::string_view filling_infix = ".filling_";

/// That number's default, for a parallel kernel.
Parameter filling_prior(const scenarios::Run& run, const scenarios::Kernel& kernel,
                        scenarios::DeviceKind kind);

/// The start of the names of the parameters of a run's main kernel, such as
/// gpu.hip.forces.single.one_sided. `run` is resolved.
std::string kernel_name(const scenarios::Run& run, scenarios::DeviceKind kind);

/// The parameter for the time of one of the kernel's units.
std::string unit_name(const scenarios::Run& run, const scenarios::Kernel& kernel,
                      scenarios::DeviceKind kind);

/// Whether a parameter is one kernel's own, and not its device's or a runtime's.
bool is_of_a_kernel(std::string_view parameter_name);

/// Kernel times of one run on one kind of device. No runtime's costs are in them, so that all
/// runtimes share them.
class KernelCosts {
 public:
  /// `run` is resolved, and `kernels` are its own. Adds the parameters that `model` lacks.
  KernelCosts(CostModel& model, const scenarios::Run& run,
              std::span<const scenarios::Kernel> kernels, scenarios::DeviceKind kind);

  /// Starting work and waiting for it. On a shared GPU, also taking it over.
  Cost launch(const Processor& processor) const;

  /// One more kernel behind one that was launched.
  Cost enqueue() const;

  /// All of a call but its launch.
  Cost of(const scenarios::Call& call, const Processor& processor) const;

  /// The time of one unit of the main kernel, by which work is mapped to speed.
  double unit_seconds(const Processor& processor) const;

  /// How close work under the roofline law is to its limits, each from 0 to 1.
  struct Regime {
    double in_cache = 0;
    double at_floor = 0;
  };
  Regime regime_of(const scenarios::Work& work, const Processor& processor) const;

 private:
  /// One kernel's parameters, as far as its law has them.
  struct Fitted {
    scenarios::Kernel::Law law;
    scenarios::Kernel::Bound bound;
    /// Under the clock's law, which has no parameter for it.
    double stated_unit_seconds = 0;
    ParameterId unit = no_parameter;
    /// The items that fill the device, the least time, or the clock's overshoot.
    ParameterId floor = no_parameter;
    ParameterId tile = no_parameter;
    ParameterId item = no_parameter;
    /// Under the roofline law: factors on what the file and the data sheet say.
    ParameterId memory = no_parameter;
    ParameterId working_set = no_parameter;
    Roofline roofline{};
  };

  static Fitted obtain(CostModel& model, const scenarios::Run& run, const scenarios::Kernel& kernel,
                       scenarios::DeviceKind kind);

  double value(ParameterId id) const { return parameters_[id].value; }
  void add_work(Cost& cost, const scenarios::Work& work, const Processor& processor) const;
  void add_floored(Cost& cost, const Fitted& kernel, const scenarios::Work& work,
                   const Processor& processor) const;
  void add_parallel(Cost& cost, const Fitted& kernel, const scenarios::Work& work,
                    const Processor& processor) const;
  void add_roofline(Cost& cost, const Fitted& kernel, const scenarios::Work& work,
                    const Processor& processor) const;
  void add_crowding(Cost& cost, const Fitted& kernel, const Processor& processor,
                    double seconds) const;

  const Parameters& parameters_;
  ParameterId launch_, enqueue_, takeover_, fork_join_, crowding_, input_, data_byte_;
  std::vector<Fitted> kernels_;
};

}  // namespace orrery::model
