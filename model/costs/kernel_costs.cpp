#include "model/costs/kernel_costs.hpp"

#include <cmath>

#include <fmt/format.h>

#include "scenarios/applications/nbody/nbody.hpp"
#include "scenarios/applications/taskgraph/taskgraph.hpp"
#include "scenarios/names.hpp"

namespace orrery::model {
namespace {

using namespace scenarios;
using enum ParameterKind;

bool has_forces(const Run& run) {
  return run.workload == applications::nbody() || run.workload == applications::force_kernel();
}

std::string device_name(const Run& run, DeviceKind kind) {
  // A CPU's share of a GPU run uses the native kernel, whatever drives the GPU.
  const bool openmp = run.api == Api::openmp && kind == run.device;
  if (kind == DeviceKind::cpu) return openmp ? "cpu.openmp" : "cpu";
  return openmp ? "gpu.openmp" : "gpu.hip";
}

/// Time for a pair, relative to single precision and one side.
double relative_pair_time(const Run& run) {
  return (run[arguments::precision] == Precision::fp64 ? 2.5 : 1) *
         (run[arguments::forces] == Forces::symmetric ? 0.67 : 1);
}

/// The default for a pair or an iteration, from the platform's speed alone.
double nominal_unit_seconds(const Run& run, DeviceKind kind, double flops_per_second) {
  if (has_forces(run)) return relative_pair_time(run) * 40 / flops_per_second;
  // A GPU runs the loop in thousands of threads at once, and takes about this long over it.
  const double flops = kind == DeviceKind::gpu ? 4e6 : 128;
  if (run[arguments::kernel] == GraphKernel::busy_wait) return 5e-9;
  if (run[arguments::kernel] == GraphKernel::memory_bound)
    return kind == DeviceKind::gpu ? 1e-12 : 1e-10;
  return (run[arguments::kernel] == GraphKernel::compute_bound2 ? flops / 2 : flops) /
         flops_per_second;
}

/// A kernel that was not measured is closer to a measured one of its kind than to the data sheet.
Parameter unit_default(const CostModel& model, const Run& run, DeviceKind kind) {
  const bool memory = run[arguments::kernel] == GraphKernel::memory_bound;
  const std::string suffix = has_forces(run) ? ".pair" : memory ? ".byte" : ".iteration";
  const double speed =
      kind == DeviceKind::gpu ? model.gpu_flops_per_second : model.core_flops_per_second;
  Parameter unit{kernel_name(run, kind) + suffix, "s", nominal_unit_seconds(run, kind, speed), 2.5};
  Run other = run;
  other.device = kind;
  for (const Api api : {*run.api, Api::hip, Api::openmp}) {
    for (const Precision precision :
         {run[arguments::precision], Precision::fp32, Precision::fp64}) {
      for (const Forces forces : {run[arguments::forces], Forces::one_sided, Forces::symmetric}) {
        other.api = api;
        other.set(arguments::precision, precision);
        other.set(arguments::forces, forces);
        if (run[arguments::kernel] == GraphKernel::compute_bound2)
          other.set(arguments::kernel, GraphKernel::compute_bound);
        const Parameter* known = model.parameters.find(kernel_name(other, kind) + suffix);
        if (known == nullptr || !known->fitted) continue;
        unit.value *= known->value / nominal_unit_seconds(other, kind, speed);
        unit.log_sd = 0.5;
        return unit;
      }
    }
  }
  return unit;
}

/// The larger of two times with a rounded corner, split into what each is responsible for. The
/// rounding gives a floor a derivative before it is reached.
std::pair<double, double> soft_maximum(double first, double second) {
  constexpr double sharpness = 8;
  const double larger = std::max(first, second);
  if (std::min(first, second) <= larger / 8)
    return {first == larger ? first : 0, first == larger ? 0 : second};
  const double a = std::pow(first / larger, sharpness);
  const double b = std::pow(second / larger, sharpness);
  const double total = larger * std::pow(a + b, 1 / sharpness);
  return {total * a / (a + b), total * b / (a + b)};
}

}  // namespace

std::string kernel_name(const Run& run, DeviceKind kind) {
  const std::string owner = (run.program.empty() ? "" : run.program + ":") + device_name(run, kind);
  if (has_forces(run)) {
    return fmt::format("{}.forces.{}.{}", owner, name_of(run[arguments::precision]),
                       name_of(run[arguments::forces]));
  }
  const GraphKernel kernel = run[arguments::kernel] == GraphKernel::load_imbalance
                                 ? GraphKernel::compute_bound
                                 : run[arguments::kernel];
  return fmt::format("{}.{}", owner, name_of(kernel));
}

KernelCosts::KernelCosts(CostModel& model, const Run& run, DeviceKind kind)
    : parameters_(model.parameters), run_(run) {
  Parameters& all = model.parameters;
  const bool gpu = kind == DeviceKind::gpu;
  const std::string device = device_name(run, kind);
  const std::string kernel = kernel_name(run, kind);
  launch_ = all.obtain({device + ".launch", "s", gpu ? 10e-6 : 0.3e-6, gpu ? 1.0 : 1.5});
  enqueue_ = all.obtain({device + ".enqueue", "s", gpu ? 3e-6 : 0.1e-6, 2});
  fork_join_ = all.obtain({"cpu.fork_join", "s", 3e-6, 1.5});
  takeover_ = all.obtain({device + ".takeover", "s", gpu ? 10e-6 : 2e-6, 2});
  input_ = all.obtain({device + ".input", "s", 0.05e-6, 1.2});
  data_byte_ = all.obtain({device + ".data_byte", "s", gpu ? 5e-12 : 1e-10, 1.2});
  crowding_ = all.obtain({gpu ? "gpu.time_slicing" : "cpu.crowding", "ratio", 0.02, 1.5});
  if (has_forces(run)) {
    unit_ = all.obtain(unit_default(model, run, kind));
    floor_ = all.obtain({kernel + ".filling_targets", "bodies", gpu ? 1024.0 : 4.0, 2, bottleneck});
    tile_ = all.obtain({kernel + ".tile", "bodies", 1, 0, size});
    target_ = all.obtain({kernel + ".target", "s", gpu ? 0.1e-9 : 2e-9, 2});
    body_ = all.obtain({device + ".integrate_body", "s", gpu ? 0.05e-9 : 2e-9, 1.2});
  } else if (run[arguments::kernel] == GraphKernel::sleep) {
    floor_ = all.obtain({"sleep.overshoot", "s", 60e-6, 1.2});
  } else if (run[arguments::kernel] != GraphKernel::empty) {
    unit_ = all.obtain(unit_default(model, run, kind));
    floor_ = all.obtain({kernel + ".floor", "s", gpu ? 2e-6 : 0.02e-6, 2, bottleneck});
  }
}

Cost KernelCosts::launch(const Processor& processor) const {
  Cost cost(launch_, Part::overhead, value(launch_));
  cost.add(fork_join_, Part::overhead,
           value(fork_join_) * std::log2(static_cast<double>(processor.threads)));
  if (processor.shared) cost.add(takeover_, Part::waiting, value(takeover_));
  return cost;
}

Cost KernelCosts::enqueue() const { return {enqueue_, Part::overhead, value(enqueue_)}; }

void KernelCosts::add_crowding(Cost& cost, const Processor& processor, double seconds) const {
  const double extra_seconds = seconds * processor.crowding * value(crowding_);
  cost.add(crowding_, Part::kernel, extra_seconds);
  cost.add(unit_, Part::shared, extra_seconds);
}

Cost KernelCosts::forces(const Processor& processor, long targets, long sources,
                         bool two_blocks) const {
  if (targets == 0 || sources == 0) return {};
  const double sides = two_blocks && run_[arguments::forces] == Forces::symmetric ? 2 : 1;
  const double target_seconds = sides * unit_seconds(processor) * static_cast<double>(sources);
  const double padded = std::ceil(static_cast<double>(targets) / value(tile_)) * value(tile_);
  const auto [by_targets, by_floor] = soft_maximum(padded, value(floor_));
  const double useful_seconds = target_seconds * static_cast<double>(targets);
  Cost cost(unit_, Part::kernel, useful_seconds);
  cost.add(unit_, processor.kind == DeviceKind::gpu ? Part::underfill : Part::kernel,
           target_seconds * (by_targets + by_floor) - useful_seconds);
  cost.add(floor_, Part::shared, target_seconds * by_floor);
  add_crowding(cost, processor, cost.seconds());
  cost.add(target_, Part::kernel,
           value(target_) * processor.slowness * static_cast<double>(targets));
  return cost;
}

Cost KernelCosts::integration(const Processor& processor, long bodies) const {
  Cost cost = enqueue();
  cost.add(body_, Part::kernel, value(body_) * processor.slowness * static_cast<double>(bodies));
  return cost;
}

Cost KernelCosts::task(const Processor& processor, long iterations, long inputs) const {
  Cost cost(input_, Part::overhead, value(input_) * static_cast<double>(inputs));
  cost.add(data_byte_, Part::kernel,
           value(data_byte_) * static_cast<double>(run_[arguments::output_bytes]) *
               static_cast<double>(inputs + 1));
  if (run_[arguments::kernel] == GraphKernel::empty) return cost;
  auto units = static_cast<double>(iterations);
  if (run_[arguments::kernel] == GraphKernel::sleep) {
    cost.add(no_parameter, Part::kernel, units * 1e-6);
    cost.add(floor_, Part::overhead, value(floor_));
    return cost;
  }
  if (run_[arguments::kernel] == GraphKernel::memory_bound) {
    units *= static_cast<double>(run_[arguments::scratch_bytes]) /
             static_cast<double>(run_[arguments::samples]);
  }
  const double useful_seconds = units * value(unit_) * processor.slowness;
  const auto [by_units, by_floor] = soft_maximum(useful_seconds, value(floor_));
  const double hidden_seconds = useful_seconds - by_units;
  cost.add(unit_, Part::kernel, by_units);
  cost.add(floor_, Part::kernel, hidden_seconds);
  cost.add(floor_, processor.kind == DeviceKind::gpu ? Part::underfill : Part::overhead,
           by_floor - hidden_seconds);
  add_crowding(cost, processor, useful_seconds);
  return cost;
}

double KernelCosts::unit_seconds(const Processor& processor) const {
  if (unit_ == no_parameter) return 1;
  return value(unit_) * processor.slowness / static_cast<double>(processor.threads);
}

}  // namespace orrery::model
