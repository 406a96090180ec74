#pragma once

#include <cmath>
#include <set>

#include <fmt/format.h>

#include "nbody/initial.hpp"
#include "real/workloads/nbody/bodies.hpp"
#include "scenarios/applications/nbody/nbody.hpp"
#include "scenarios/applications/taskgraph/task_graph.hpp"
#include "scenarios/names.hpp"
#include "tests/real/launching.hpp"

// What every runtime must get right, from oracles that share nothing with it.

namespace orrery::testing {

using scenarios::Counts;
using Runs = std::vector<scenarios::Run>;
using Choices = std::vector<std::string>;
using Environment = std::map<std::string, std::string>;

/// Every combination of one choice from each list.
inline Runs combinations(const std::string& common, const std::vector<Choices>& lists) {
  Choices texts{common};
  for (const Choices& list : lists) {
    Choices longer;
    for (const std::string& text : texts) {
      for (const std::string& choice : list) longer.push_back(text + " " + choice);
    }
    texts = longer;
  }
  Runs runs;
  for (const std::string& text : texts) runs.push_back(run_from(text));
  return runs;
}

inline Runs operator+(Runs first, const Runs& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

/// What gets its own copy of another rank's data: under MPP a device, and otherwise a rank.
inline long receivers_a_rank(const scenarios::Run& run) {
  return run.runtime == scenarios::Runtime::mpp ? run.workers_per_node : 1;
}

/// The whole run as a plain serial loop in double precision.
inline double serial_answer(long count, long steps) {
  auto [positions, velocities] = nbody::initial_bodies<double>({count});
  for (long step = 0; step < steps; ++step) {
    for (long i = 0; i < count; ++i) {
      for (const auto& source : positions) {
        const auto offset = advanced(source, positions[i], -1.0);
        const double squared = squared_length(offset) + std::pow(real::softening_length, 2);
        velocities[i] =
            advanced(velocities[i], offset, real::time_step * source.mass / std::pow(squared, 1.5));
      }
    }
    for (long i = 0; i < count; ++i) {
      positions[i] = advanced(positions[i], velocities[i], real::time_step);
    }
  }
  double answer = 0;
  for (long i = 0; i < count; ++i) {
    answer +=
        positions[i].mass * (squared_length(positions[i]) + squared_length(velocities[i]) / 2);
  }
  return answer;
}

inline void expect_serial_answers(const Runs& runs, const std::string& program = "",
                                  const Environment& environment = {}) {
  const auto [results, failure] = launch_runs(runs, program, environment);
  ASSERT_EQ(failure, "");
  std::map<long, double> answers;
  for (std::size_t index = 0; index < runs.size(); ++index) {
    const scenarios::Run& run = runs[index];
    SCOPED_TRACE(describe(run));
    if (!answers.contains(run[scenarios::arguments::bodies]))
      answers[run[scenarios::arguments::bodies]] =
          serial_answer(run[scenarios::arguments::bodies], run.steps);
    const double tolerance =
        run[scenarios::arguments::precision] == scenarios::Precision::fp64 ? 1e-12 : 1e-6;
    EXPECT_NEAR(results[index].answer.value() / answers[run[scenarios::arguments::bodies]], 1,
                tolerance);
    if (run[scenarios::arguments::forces] == scenarios::Forces::symmetric) continue;
    // StarPU sends a byte for an empty block.
    if (run.runtime == scenarios::Runtime::starpu &&
        run[scenarios::arguments::bodies] < run.workers_per_node)
      continue;
    EXPECT_EQ(results[index].counts.message_bytes,
              run.steps * (run.ranks() - 1) * receivers_a_rank(run) *
                  run[scenarios::arguments::bodies] * body_bytes(run));
  }
}

/// One message for each producer and other rank that reads it, counted from the graph alone.
inline Counts counts_of_graphs(const scenarios::Run& run) {
  Counts counts;
  std::vector<long> inputs;
  for (long index = 0; index < run[scenarios::arguments::graphs]; ++index) {
    const scenarios::TaskGraph graph(run, index);
    const auto receiver = [&](long point) {
      return scenarios::owner_of(point, run.ranks() * receivers_a_rank(run),
                                 run[scenarios::arguments::width]);
    };
    const auto owner = [&](long point) { return receiver(point) / receivers_a_rank(run); };
    for (long step = 0; step < run.steps; ++step) {
      std::set<std::pair<long, long>> messages;
      const scenarios::Range live = graph.live_points(step);
      for (long point = live.first; point < live.end; ++point, ++counts.tasks) {
        graph.inputs(step, point, inputs);
        for (const long input : inputs) {
          if (owner(input) != owner(point)) messages.emplace(input, receiver(point));
        }
      }
      counts.messages +=
          std::ssize(messages) * transfer_chunks(run, run[scenarios::arguments::output_bytes]);
      counts.message_bytes += std::ssize(messages) * run[scenarios::arguments::output_bytes];
    }
  }
  return counts;
}

/// Each task checks its own inputs, so what is left to check is that all ran.
inline void expect_complete_graphs(const Runs& runs, const std::string& program = "",
                                   const Environment& environment = {}) {
  const auto [results, failure] = launch_runs(runs, program, environment);
  ASSERT_EQ(failure, "");
  for (std::size_t index = 0; index < runs.size(); ++index) {
    EXPECT_TRUE(results[index].counts == counts_of_graphs(runs[index])) << describe(runs[index]);
  }
}

template <class Enum>
Choices every(const std::string& column) {
  Choices choices;
  for (const auto name : scenarios::names<Enum>)
    choices.push_back(fmt::format("{}={}", column, name));
  return choices;
}

}  // namespace orrery::testing
