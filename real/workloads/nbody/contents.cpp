#include "real/workloads/contents.hpp"

#include <fmt/format.h>

#include "real/machine.hpp"
#include "real/workloads/nbody/bodies.hpp"
#include "scenarios/applications/nbody/forms.hpp"

namespace orrery::real {
namespace {

using namespace scenarios;

class BodyContents final : public Contents {
 public:
  explicit BodyContents(const Instance& instance)
      : run_(instance.run), handles_{instance.layout.workers()} {}

  std::vector<Handle> initialised() const override {
    std::vector<Handle> list;
    for (long block = 0; block < handles_.blocks; ++block) {
      list.insert(list.end(), {handles_.positions(0, block), handles_.velocities(block)});
    }
    return list;
  }

  Bytes initial(Handle handle, Purpose /*pass*/) const override {
    const long block = handles_.block_of(handle);
    const HostBodies bodies =
        initial_bodies(run_, block_of(block, handles_.blocks, run_[arguments::bodies]));
    return handle == handles_.velocities(block) ? bodies.velocities : bodies.positions;
  }

  std::vector<Handle> results() const override {
    std::vector<Handle> list;
    for (long block = 0; block < handles_.blocks; ++block) {
      list.insert(list.end(), {handles_.positions(run_.steps, block), handles_.velocities(block),
                               handles_.accelerations(block)});
    }
    return list;
  }

  void take(Handle handle, Bytes&& value) override {
    const long block = handles_.block_of(handle);
    Bytes& array = handle == handles_.velocities(block)      ? taken_.velocities
                   : handle == handles_.accelerations(block) ? taken_.accelerations
                                                             : taken_.positions;
    array.insert(array.end(), value.begin(), value.end());
  }

  std::optional<double> check() override { return check_bodies(run_, taken_); }

 private:
  const Run& run_;
  BodyHandles handles_;
  HostBodies taken_;
};

class ForceProbeContents final : public Contents {
 public:
  explicit ForceProbeContents(const Run& run) : problem_(run), run_(run) {
    problem_.set(arguments::bodies, probed_bodies(run));
  }

  std::vector<Handle> initialised() const override {
    return of_every_rank(ForceProbeHandles::positions);
  }
  Bytes initial(Handle /*handle*/, Purpose /*pass*/) const override {
    return positions({0, probed_bodies(run_)});
  }
  std::vector<Handle> results() const override {
    return of_every_rank(ForceProbeHandles::accelerations);
  }

  void take(Handle handle, Bytes&& value) override try {
    const long first = first_probed_target(run_);
    check_forces(run_, positions({first, first + run_[arguments::targets]}),
                 positions({0, run_[arguments::bodies]}), value);
  } catch (const WrongAnswer& wrong) {
    if (!run_.on_gpu()) throw;
    const long rank = handle / ForceProbeHandles::count;
    throw WrongAnswer(fmt::format("GPU {} of node {}: {}",
                                  first_gpu(run_, rank % run_.ranks_per_node),
                                  rank / run_.ranks_per_node, wrong.what()));
  }

 private:
  Bytes positions(Range bodies) const { return initial_bodies(problem_, bodies).positions; }

  std::vector<Handle> of_every_rank(ForceProbeHandles::Array array) const {
    std::vector<Handle> list;
    for (long rank = 0; rank < run_.ranks(); ++rank)
      list.push_back(ForceProbeHandles::of(rank, array));
    return list;
  }

  /// The run, with `bodies` raised to include the targets.
  Run problem_;
  const Run& run_;
};

}  // namespace

std::unique_ptr<Contents> body_contents(const Instance& instance) {
  return std::make_unique<BodyContents>(instance);
}

std::unique_ptr<Contents> force_probe_contents(const Instance& instance) {
  return std::make_unique<ForceProbeContents>(instance.run);
}

}  // namespace orrery::real
