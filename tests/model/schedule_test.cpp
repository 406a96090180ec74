#include <random>

#include "model/mpi/lowering.hpp"
#include "model/schedule/critical_path.hpp"
#include "support/process.hpp"
#include "tests/harness.hpp"
#include "tests/model/machines.hpp"

namespace orrery::testing {
namespace {

using namespace model;

Cost taking(double seconds, Part part = Part::kernel) { return {no_parameter, part, seconds}; }

TEST(Schedule, TheHighestPriorityGoesFirstAndNothingIsInterrupted) {
  Schedule schedule;
  const Resource device = schedule.add_resource();
  const Op running = schedule.add(taking(3), {}, {}, device);
  const Op early = schedule.add(taking(1), {schedule.add(taking(1), {})}, {}, device);
  const Op urgent = schedule.add(taking(1), {schedule.add(taking(2), {})}, {}, device);
  const Op released = schedule.add(taking(1), {running}, {}, device);
  schedule.set_priority(urgent, 1);
  schedule.set_priority(released, 2);
  const std::vector<Timing> timings = execute_with_fair_sharing(schedule).timings;
  EXPECT_EQ(timings[running].end_seconds, 3);
  EXPECT_EQ(timings[released].end_seconds, 4);
  EXPECT_EQ(timings[urgent].end_seconds, 5);
  EXPECT_EQ(timings[early].end_seconds, 6);
}

TEST(Schedule, EqualPrioritiesAreServedInOrderOfArrival) {
  const auto ends_with = [](unsigned seed, int priority) {
    std::mt19937 random(seed);
    Schedule schedule;
    const std::array resources{schedule.add_resource(), schedule.add_resource(3)};
    for (Op op = 0; op < 200; ++op) {
      const Op input = op < 10 ? no_op : static_cast<Op>(random() % op);
      const Resource resource = resources.at(random() % 2);
      schedule.set_priority(
          schedule.add(taking(1e-3 * (1 + random() % 9973)), {input}, {}, resource), priority);
    }
    std::vector<double> ends;
    for (const Timing& timing : execute_with_fair_sharing(schedule).timings)
      ends.push_back(timing.end_seconds);
    return ends;
  };
  for (unsigned seed = 0; seed < 20; ++seed) EXPECT_EQ(ends_with(seed, 0), ends_with(seed, 7));
}

TEST(Schedule, WorkGoesToTheSlowerDeviceOnlyWhereThatEndsSooner) {
  for (const int priority : {0, 1}) {
    for (const auto& [tasks, seconds] : {std::pair(3, 3.0), {4, 3.5}, {40, 31.5}}) {
      Schedule schedule;
      const Resource gpu = schedule.add_resource();
      const Resource cpu = schedule.add_resource();
      for (int task = 0; task < tasks; ++task) {
        schedule.set_priority(schedule.add(taking(1), {}, {}, gpu), priority);
        schedule.add_alternative(taking(3.5, Part::copies), {}, cpu);
      }
      schedule.end_step();
      const CriticalPath path =
          critical_path(std::array{1.0}, schedule, execute_with_fair_sharing(schedule));
      EXPECT_EQ(path.seconds, seconds);
      EXPECT_EQ(path.part_seconds[static_cast<std::size_t>(Part::copies)], tasks > 3 ? seconds : 0);
    }
  }
}

TEST(Schedule, TransfersThatHoldAResourceGoOneAfterAnotherByPriority) {
  const Link link{.bytes_per_second = 1, .shared = false};
  const Route route{.bytes_per_second = 1, .links = {&link}};
  Schedule schedule;
  const Resource slot = schedule.add_resource();
  for (const int priority : {0, 1, 2}) {
    const Op transfer = schedule.add(taking(1), {&route, 2, no_parameter}, {});
    schedule.occupy(transfer, slot);
    schedule.set_priority(transfer, priority);
  }
  const std::vector<Timing> timings = execute_with_fair_sharing(schedule).timings;
  EXPECT_EQ(timings[0].end_seconds, 3);
  EXPECT_EQ(timings[2].end_seconds, 6);
  EXPECT_EQ(timings[1].end_seconds, 9);
}

/// Each rank does its list once.
class Script final : public scenarios::Program {
 public:
  explicit Script(std::vector<std::vector<scenarios::RankOperation>> ranks)
      : ranks_(std::move(ranks)) {}

  scenarios::Steps steps() const override { return {.count = 1}; }
  long handles() const override { return 0; }
  long bytes(scenarios::Handle) const override { return 0; }
  long owner(scenarios::Handle) const override { return 0; }

  void operations(long, long rank, const scenarios::Sink& sink) const override {
    std::ranges::for_each(ranks_.at(rank), sink);
  }

  /// Its time on links of 1 s, or why it has none.
  std::string outcome() const {
    const ProcessResult result = run_forked([&] {
      const auto platform = platforms::new_platform({{"nodes", "3"}, {"latency", "0.5s"}});
      Network network(platform);
      CostModel costs = CostModel::assumed_for(platform);
      const scenarios::Run run = costs.resolved(run_of("workload=launch nodes=3"));
      Job job(costs, network, run, std::nullopt);
      mpi::lower(job, *this);
      return std::to_string(std::lround(
          critical_path(std::array{1.0}, job.schedule, execute_with_fair_sharing(job.schedule))
              .seconds));
    });
    return result.output + result.errors;
  }

 private:
  std::vector<std::vector<scenarios::RankOperation>> ranks_;
};

using scenarios::Receive;
using scenarios::Send;
using scenarios::WorldCall;
constexpr auto wait = scenarios::Wait::messages;

TEST(Matching, FollowsMessagesInAnyOrderOfRanks) {
  // From 2 through 1 to 0, which only then takes what 2 sent it at the start.
  EXPECT_EQ(Script({{Receive{1}, wait, Receive{2}, wait},
                    {Receive{2}, wait, Send{0}, wait},
                    {Send{1}, Send{0}, wait}})
                .outcome(),
            "2");
}

TEST(Matching, NamesTheRanksOfADeadlock) {
  EXPECT_TRUE(contains(
      Script({{Receive{1}, wait, Send{1}, wait}, {Receive{0}, wait, Send{0}, wait}, {}}).outcome(),
      "deadlocks in step 0: rank 0 waits to receive from rank 1, rank 1 waits to receive from rank "
      "0;"));
  EXPECT_TRUE(contains(Script({{WorldCall{}}, {}, {Send{1}, wait}}).outcome(),
                       "rank 0 waits for all the others, rank 2 waits to send to rank 1;"));
}

}  // namespace
}  // namespace orrery::testing
