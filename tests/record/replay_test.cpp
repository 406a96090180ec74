#include <random>

#include "questions/session.hpp"
#include "scenarios/recording/application.hpp"
#include "tests/model/closed_form.hpp"
#include "tests/record/made_up.hpp"

namespace orrery::testing {
namespace {

using recording::none;
using recording::Recording;
using enum recording::Operation;

/// On a flat network with one rank a node, where software costs nothing.
class Replayed {
 public:
  explicit Replayed(Recording made, std::map<std::string, std::string> columns = {}) {
    columns.try_emplace("ranks_per_node", "1");
    const platforms::Platform& platform = bare_model().platform;
    const questions::Session session =
        questions::Session(bare_model())
            .with(std::make_shared<recording::RecordedApplication>(
                std::move(made), platform.nodes().front().core_flops_per_second));
    const scenarios::Run run = session.run_of(columns, platform);
    session_ = session;
    question_ = {platform, {run}, {.seed = std::nullopt}};
    answer = session.predict(*question_).front();
  }

  double seconds() const { return answer.seconds; }

  questions::Explanation explained() const { return session_->explain(*question_).front(); }

  calibrate::Prediction answer;

 private:
  static const model::Model& bare_model() {
    static const model::Model bare{flat(), bare_costs(flat(),
                                                      {run_of("workload=allreduce bytes=8 nodes=2"),
                                                       run_of("workload=barrier nodes=2"),
                                                       run_of("workload=bcast bytes=8 nodes=2")},
                                                      {})};
    return bare;
  }

  std::optional<questions::Session> session_;
  std::optional<questions::Question> question_;
};

double one_way_seconds(double bytes) { return route_seconds + bytes / bytes_per_second; }

Recording ping_pong(int rounds, long bytes, double computing_seconds) {
  return made_up(2, [=](MadeUpRank& own) {
    for (int round = 0; round < rounds; ++round) {
      if (own.rank == 0) own.compute(computing_seconds).call(send, 1, bytes).call(receive, 1);
      if (own.rank == 1) own.call(receive, 0).call(send, 0, bytes);
    }
  });
}

TEST(Replay, APingPongTakesItsClosedForm) {
  for (const long bytes : {0L, 1000L, 1'000'000L})
    EXPECT_NEAR(Replayed(ping_pong(10, bytes, 1e-3)).seconds(),
                10 * (1e-3 + 2 * one_way_seconds(bytes)), 1e-8)
        << bytes;
}

TEST(Replay, OnlyLongAndSynchronousSendsWaitForTheirReceiver) {
  for (const auto& [operation, bytes, waits] : {std::tuple(send, 100, false),
                                                {send, 100'000, true},
                                                {synchronous_send, 100, true},
                                                {buffered_send, 100'000, false}}) {
    const Replayed replayed(made_up(2, [kind = operation, size = bytes](MadeUpRank& own) {
      own.rank == 0 ? own.call(kind, 1, size).compute(3) : own.compute(1).call(receive, 0);
    }));
    EXPECT_NEAR(replayed.seconds(), waits ? 4 + one_way_seconds(bytes) : 3, 1e-6);
  }
}

TEST(Replay, ComputingHidesANonblockingMessage) {
  for (const double computing_seconds : {1e-3, 20e-3}) {
    const Replayed replayed(made_up(2, [=](MadeUpRank& own) {
      own.call(own.rank == 0 ? send : receive, 1 - own.rank, 10'000'000, 0)
          .compute(computing_seconds)
          .wait_for(0);
    }));
    EXPECT_NEAR(replayed.seconds(), std::max(computing_seconds, one_way_seconds(1e7)), 1e-8);
  }
}

TEST(Replay, AOneSidedTransferTakesARoundTripAndNothingOfItsTarget) {
  for (const recording::Operation operation : {put, get}) {
    const Replayed replayed(made_up(2, [=](MadeUpRank& own) {
      own.rank == 0 ? own.call(operation, 1, 10'000'000, 0).wait_for(0).compute(5) : own.compute(3);
    }));
    EXPECT_NEAR(replayed.seconds(), 5 + one_way_seconds(1e7) + route_seconds, 1e-6);
  }
}

TEST(Replay, ACallThatAnotherThreadOvertookStartsWhereItWasEntered) {
  // Each rank's send ends after the receive of its other thread. In that order they would deadlock.
  const Replayed replayed(made_up(2, [](MadeUpRank& own) {
    own.call(receive, 1 - own.rank).aside.overtaking_calls = 1;
    own.call(send, 1 - own.rank, 1'000'000);
  }));
  EXPECT_NEAR(replayed.seconds(), one_way_seconds(1e6), 1e-8);
}

TEST(Replay, WorkersHideAMessageAndUnmodelledTimeIsKept) {
  const Replayed replayed(made_up(2, [](MadeUpRank& own) {
    own.call(own.rank == 0 ? send : receive, 1 - own.rank, 1'000'000'000);
    own.aside = {.unmodelled_wall_nanoseconds = 500'000'000,
                 .workers_in_call_nanoseconds = 2'000'000'000,
                 .workers = 1};
  }));
  EXPECT_NEAR(replayed.seconds(), 2.5, 1e-6);
}

TEST(Replay, OtherStepsLeaveTheStartUpAsItIs) {
  const Recording recorded = made_up(4, [](MadeUpRank& own) {
    own.compute(7).call(bcast, 0, 8);
    for (int step = 0; step < 10; ++step) own.compute(step == 0 ? 1.1 : 0.1).call(barrier);
  });
  for (const int steps : {1, 10, 1000}) {
    const Replayed replayed(recorded, {{"steps", std::to_string(steps)}});
    EXPECT_NEAR(replayed.seconds() / (8 + 0.1 * steps), 1, 1e-3);
    EXPECT_NEAR(replayed.answer.phases.at(0).seconds, 8, 1e-2);
    EXPECT_NEAR(replayed.answer.outcome.ranks.at(0).computing_seconds, 8 + 0.1 * steps, 1e-4);
  }
  EXPECT_TRUE(
      contains(refusal([] { Replayed(ping_pong(2, 8, 1e-3), {{"steps", "5"}}); }), "has no loop"));
}

TEST(Replay, TimesThatDoNotAddUpAreRefused) {
  std::string file;
  recording::RankWriter writer({.library = "openmpi"},
                               [&](std::string_view bytes) { file += bytes; });
  writer.add_communicator(std::array{0});
  writer.add_site({});
  writer.add_tally({recording::Tally::elapsed, "", 1, 5'000'000});
  writer.add_call({}, {1'000'000, 3'000'000, 0});
  EXPECT_TRUE(contains(refusal([&] { recording::parse_ranks("lossy", std::vector{file}); }),
                       "do not add up"));
}

TEST(Replay, AGatherSharesItsRootsLink) {
  const Replayed replayed(made_up(5, [](MadeUpRank& own) { own.call(gather, 2, 1'000'000); }));
  EXPECT_NEAR(replayed.seconds(), one_way_seconds(4e6), 1e-8);
}

TEST(Replay, AnExchangeSendsOnlyWhatItNames) {
  const Replayed replayed(made_up(4, [](MadeUpRank& own) {
    own.call(exchange, none, 0, none, std::array{recording::Share{(own.rank + 1) % 4, 2'000'000}});
  }));
  EXPECT_NEAR(replayed.seconds(), one_way_seconds(2e6), 1e-8);
}

TEST(Replay, NamesTheRanksAndCallsThatWait) {
  const Replayed replayed(
      made_up(4, [](MadeUpRank& own) { own.compute(own.rank == 2 ? 5 : own.rank).call(barrier); }));
  const model::Outcome& answer = replayed.answer.outcome;
  for (const auto& [rank, waiting_seconds] : {std::pair(0, 5), {1, 4}, {2, 0}, {3, 2}})
    EXPECT_NEAR(answer.ranks[rank].in_mpi_seconds, waiting_seconds, 1e-3);
  const model::CallTime& site = answer.calls.at(0);
  EXPECT_EQ(site.name, "MPI_Barrier in main");
  EXPECT_NEAR(site.seconds, 11, 1e-3);
  EXPECT_EQ(site.longest_rank, 0);
  EXPECT_EQ(site.calls, 4);
}

TEST(Replay, TolerancesFollowTheClosedForm) {
  const Replayed replayed(ping_pong(10, 50'000, 1e-3));
  const questions::Tolerances found = replayed.explained().tolerances.value();
  const double spare_seconds = 0.05 * (1e-3 + 2 * one_way_seconds(50'000)) / 2;
  EXPECT_NEAR(
      found.latency.factor.value() * found.latency.present / (route_seconds + spare_seconds), 1,
      0.02);
  EXPECT_NEAR(
      50'000 / (found.bandwidth.factor.value() * found.bandwidth.present) / (50e-6 + spare_seconds),
      1, 0.02);
  const Replayed on_one_node(ping_pong(1, 8, 1e-3), {{"ranks_per_node", "2"}});
  EXPECT_FALSE(on_one_node.explained().tolerances);
}

TEST(Replay, TheEfficienciesFollowTheirClosedForms) {
  // Rank 1 starts only once it has the result of rank 0, which takes a second to travel.
  const Replayed replayed(made_up(2, [](MadeUpRank& own) {
    own.rank == 0 ? own.compute(1).call(send, 1, 1'000'000'000) : own.call(receive, 0).compute(3);
  }));
  const std::vector<questions::Efficiency> found = replayed.explained().efficiencies;
  EXPECT_NEAR(found.at(0).share, 2.0 / 3, 1e-4);
  EXPECT_NEAR(found.at(1).share, 3.0 / 4, 1e-4);
  EXPECT_NEAR(found.at(2).share, 4.0 / 5, 1e-4);
}

TEST(Replay, AHiddenMessageToleratesAllItsSlack) {
  const Replayed replayed(made_up(2, [](MadeUpRank& own) {
    own.call(own.rank == 0 ? send : receive, 1 - own.rank, 0, 0).compute(0.1).wait_for(0);
  }));
  const questions::Tolerances found = replayed.explained().tolerances.value();
  EXPECT_NEAR(found.latency.factor.value() * found.latency.present, 0.105, 2e-4);
  EXPECT_FALSE(found.bandwidth.factor);
}

TEST(Replay, ALongRecordingTakesItsClosedFormThroughManySchedules) {
  constexpr int steps = 20'000;
  const Replayed replayed(made_up(4, [](MadeUpRank& own) {
    for (int step = 0; step < steps; ++step)
      own.compute(step % 4 == own.rank ? 2e-3 : 1e-3).call(barrier);
  }));
  // The rank that is last leaves at once, and the next to be last is one or two hops from it.
  EXPECT_GT(replayed.seconds(), steps * (2e-3 + route_seconds));
  const Replayed shorter(made_up(4, [](MadeUpRank& own) {
    for (int step = 0; step < 400; ++step)
      own.compute(step % 4 == own.rank ? 2e-3 : 1e-3).call(barrier);
  }));
  EXPECT_NEAR(replayed.seconds() / steps / (shorter.seconds() / 400), 1, 1e-4);
  for (const model::RankTime& rank : replayed.answer.outcome.ranks)
    EXPECT_NEAR((rank.computing_seconds + rank.in_mpi_seconds) / replayed.seconds(), 1, 1e-5);
}

TEST(Replay, RandomTrafficTakesAsLongAsItsLongestChain) {
  for (int seed = 0; seed < 10; ++seed) {
    std::mt19937 random(seed);
    struct Message {
      int from, to;
      double computing_seconds;
    };
    std::vector<Message> messages;
    std::array<double, 6> clocks{};
    while (messages.size() < 200) {
      const auto from = static_cast<int>(random() % 6);
      const auto& [sender, to, seconds] =
          messages.emplace_back(from, (from + 1 + random() % 5) % 6, 1e-6 * (random() % 40));
      clocks.at(to) = std::max(clocks.at(to), (clocks.at(sender) += seconds) + route_seconds);
    }
    const Replayed replayed(made_up(6, [&](MadeUpRank& own) {
      for (const auto& [from, to, seconds] : messages) {
        if (own.rank == from) own.compute(seconds).call(send, to);
        if (own.rank == to) own.call(receive, from);
      }
    }));
    EXPECT_NEAR(replayed.seconds() / std::ranges::max(clocks), 1, 1e-6) << seed;
  }
}

TEST(Replay, BuffersWhatTheProgramReliesOnAndSaysSo) {
  const Replayed replayed(made_up(2, [](MadeUpRank& own) {
    own.call(send, 1 - own.rank, 1'000'000).call(receive, 1 - own.rank);
  }));
  EXPECT_TRUE(contains(replayed.answer.warnings.front(), "deadlocks unless MPI buffers 1 message"));
}

TEST(Replay, NamesTheRanksThatAreStuck) {
  const std::string message = refusal([] {
    match(made_up(4,
                  [](MadeUpRank& own) {
                    if (own.rank == 1) own.call(receive, 2, 0, 0).wait_for(0);
                    if (own.rank != 3) own.call(barrier);
                  }),
          0);
  });
  EXPECT_TRUE(contains(message, "3 of 4 ranks are stuck"));
  EXPECT_TRUE(contains(message, "rank 0 waits in MPI_Barrier in main for rank 1 to join"));
  EXPECT_TRUE(contains(message, "rank 1 waits in MPI_Wait in main for rank 2 to send tag 0"));
  EXPECT_TRUE(contains(
      refusal([] {
        match(made_up(2, [](MadeUpRank& own) { own.call(own.rank == 0 ? barrier : allreduce); }),
              0);
      }),
      "rank 0 has MPI_Barrier in main and rank 1 has MPI_Allreduce in main"));
}

// Open MPI takes a ring for the one, and recursive halving for the other.
TEST(Replay, TellsTheTwoReduceScattersApartByName) {
  constexpr long bytes = 1 << 20;
  const auto scatters = [](MadeUpRank& own) { own.call(reduce_scatter, none, bytes); };
  Recording in_blocks = made_up(8, scatters);
  for (recording::Site& site : in_blocks.sites) {
    if (site.function == "MPI_Reduce_scatter") site.function += "_block";
  }
  EXPECT_NEAR(Replayed(made_up(8, scatters)).seconds() - Replayed(in_blocks).seconds(),
              (7 - 3) * route_seconds, 0.1 * route_seconds);
}

}  // namespace
}  // namespace orrery::testing
