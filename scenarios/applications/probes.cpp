#include "scenarios/applications/probes.hpp"

#include "scenarios/applications/application.hpp"
#include "support/require.hpp"

namespace orrery::scenarios {
namespace {

class PairProbe : public Application {
 public:
  explicit PairProbe(std::string_view name)
      : Application({.name = name, .arguments = {&arguments::bytes}, .probe = true}) {}

  void complete(Run& run) const override {
    require(run.ranks() == 2,
            "impossible layout: {} takes 2 ranks, not {}; use nodes=2 for the network, or "
            "ranks_per_node=2 for one node",
            traits().name, run.ranks());
  }
};

class Flows final : public Application {
 public:
  Flows() : Application({.name = "flows", .arguments = {&arguments::bytes}, .probe = true}) {}

  void complete(Run& run) const override {
    require(run.ranks() % 2 == 0,
            "impossible layout: flows pairs the ranks; use an even number, not {}", run.ranks());
  }
};

}  // namespace

const Application* applications::pingpong() {
  static const PairProbe one("pingpong");
  return &one;
}

const Application* applications::stream() {
  static const PairProbe one("stream");
  return &one;
}

const Application* applications::flows() {
  static const Flows one;
  return &one;
}

const Application* applications::launch() {
  static const Application one({.name = "launch", .probe = true, .sends_messages = false});
  return &one;
}

const Application* applications::copy() {
  static const Application one({.name = "copy",
                                .arguments = {&arguments::bytes, &arguments::direction},
                                .probe = true,
                                .sends_messages = false});
  return &one;
}

}  // namespace orrery::scenarios
