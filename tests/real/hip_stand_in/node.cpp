#include "tests/real/hip_stand_in/node.hpp"

#include <sched.h>

#include <cstdlib>
#include <cstring>
#include <fstream>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "nbody/cpu/kernels.hpp"
#include "real/workloads/taskgraph/device_task.hpp"
#include "scenarios/applications/taskgraph/taskgraph.hpp"

namespace orrery::testing::hip_stand_in {
namespace {

using std::chrono::nanoseconds;

constexpr nanoseconds iteration_time(10);
constexpr nanoseconds pair_time(10);

template <class Argument>
Argument argument(void** arguments, int index = 0) {
  return *static_cast<Argument*>(arguments[index]);
}

nanoseconds run_task(int gpu, void** arguments) {
  auto task = argument<real::DeviceTask>(arguments);
  auto* fault = argument<real::TaskFault*>(arguments, 1);
  node().require_on(gpu, task.output);
  for (int input = 0; input < task.input_count; ++input) {
    node().require_on(gpu, task.inputs[input].data);
  }
  real::check_inputs(task, 0, 1, fault, [](int* happened) { return (*happened)++ == 0; });
  if (task.output == nullptr) return {};
  task.kernel = scenarios::GraphKernel::empty;
  real::do_work<1>(task, 0, 1, fault);
  return task.iterations * iteration_time;
}

template <class Real>
nanoseconds run_forces(int gpu, void** arguments) {
  auto job = argument<nbody::ForceJob<Real>>(arguments);
  node().require_on(gpu, job.targets);
  node().require_on(gpu, job.sources);
  node().require_on(gpu, job.accelerations);
  nbody::CpuKernels(1).run(job);
  for (long body = 0; gpu == setting("STAND_IN_WRONG_GPU") && body < job.target_count; ++body) {
    job.accelerations[body] =
        advanced(job.accelerations[body], job.accelerations[body], Real(0.01));
  }
  return job.target_count * job.source_count * pair_time;
}

template <class Job>
nanoseconds run_update(int gpu, void** arguments) {
  const auto job = argument<Job>(arguments);
  node().require_on(gpu, job.accelerations);
  nbody::CpuKernels(1).run(job);
  return {};
}

/// Its first argument is a number of cells, each of which takes a nanosecond.
nanoseconds run_relax(int /*gpu*/, void** arguments) {
  return nanoseconds(argument<long>(arguments));
}

nanoseconds run_nothing(int /*gpu*/, void** /*arguments*/) { return {}; }

struct Kernel {
  /// A part of its mangled name.
  const char* name;
  nanoseconds (*run)(int gpu, void** arguments);
  bool is_task = false;
};

constexpr auto kernels = std::to_array<Kernel>({
    {"run_task", run_task, true},
    {"_forcesIf", run_forces<float>, true},
    {"_forcesId", run_forces<double>, true},
    {"leapfrogIf", run_update<nbody::LeapfrogJob<float>>},
    {"leapfrogId", run_update<nbody::LeapfrogJob<double>>},
    {"add_reactionsIf", run_update<nbody::AddJob<float>>},
    {"add_reactionsId", run_update<nbody::AddJob<double>>},
    {"finish_split_rows", run_nothing},
    {"relax", run_relax},
    {"do_nothing", run_nothing},
});

}  // namespace

int setting(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? -1 : std::atoi(value);
}

void fail(const std::string& message) {
  fmt::print(stderr, "HIP stand-in: {}\n", message);
  std::_Exit(70);
}

Node& node() {
  static Node one;
  return one;
}

// Three lines: the tasks of each GPU, warm-up included; the copies between GPUs with and without
// peer access; and the CPUs that kernels were launched from.
Node::~Node() {
  const char* folder = std::getenv("STAND_IN_REPORT");
  const int rank = std::max(setting("OMPI_COMM_WORLD_RANK"), setting("PMI_RANK"));
  if (folder == nullptr || rank < 0) return;
  std::ofstream(fmt::format("{}/{}", folder, rank))
      << fmt::format("{}\n{} {}\n{}\n", fmt::join(tasks_, " "), peer_copies_, copies_through_host_,
                     fmt::join(launching_cpus_, " "));
}

void* Node::allocate(int gpu, std::size_t bytes) {
  auto* data = static_cast<std::byte*>(::operator new(bytes, std::align_val_t{256}));
  const std::scoped_lock lock(mutex_);
  allocations_[data] = {data + bytes, gpu};
  return data;
}

void Node::release(void* data) {
  const std::scoped_lock lock(mutex_);
  allocations_.erase(static_cast<std::byte*>(data));
  ::operator delete(data, std::align_val_t{256});
}

int Node::holder(const void* data) const {
  const auto* byte = static_cast<const std::byte*>(data);
  const auto found = allocations_.lower_bound(byte);
  return found != allocations_.end() && byte < found->second.first ? found->second.second : host;
}

bool Node::enable_peer(int gpu, int peer) {
  const std::scoped_lock lock(mutex_);
  return peers_.emplace(gpu, peer).second;
}

void Node::copy(void* to, const void* from, std::size_t bytes) {
  std::memcpy(to, from, bytes);
  const std::scoped_lock lock(mutex_);
  const int source = holder(from);
  const int target = holder(to);
  if (source == target || source == host || target == host) return;
  const bool are_peers = peers_.contains({source, target}) && peers_.contains({target, source});
  ++(are_peers ? peer_copies_ : copies_through_host_);
}

void Node::require_on(int gpu, const void* data) {
  const std::scoped_lock lock(mutex_);
  if (data == nullptr || holder(data) == gpu) return;
  fail(fmt::format("a kernel on GPU {} was given memory of {}", gpu, holder(data)));
}

nanoseconds Node::launch(int gpu, const std::string& name, void** arguments) {
  for (const Kernel& kernel : kernels) {
    if (name.find(kernel.name) == std::string::npos) continue;
    const nanoseconds time = kernel.run(gpu, arguments);
    const std::scoped_lock lock(mutex_);
    if (kernel.is_task) ++tasks_[gpu];
    launching_cpus_.insert(::sched_getcpu());
    return gpu == setting("STAND_IN_SLOW_GPU") ? 40 * time : time;
  }
  fail("unknown kernel " + name);
}

}  // namespace orrery::testing::hip_stand_in
