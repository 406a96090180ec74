#include "calibrate/infer/data_parallel.hpp"

#include <algorithm>
#include <numeric>

#include "support/require.hpp"

namespace orrery::calibrate::infer {

using recording::Event;
using recording::Operation;

DataParallelJob::DataParallelJob(const recording::Recording& recording) : recording_(recording) {
  std::optional<recording::Loop> loop = find_loop(recording);
  require(loop.has_value(), "it has no loop that computes and goes round {} times or more",
          recording::least_steps);
  loop_ = std::move(loop.value());
  own_ = &recording.ranks[loop_.rank];
  require_like_ranks();
  average(flights_of(recording, static_cast<std::int32_t>(loop_.rank), loop_.ranks[loop_.rank]));
  double bytes = 0;
  double summed_bytes = 0;
  for (const Flight& flight : step_) {
    const Event& event = own_->events[flight.event];
    const bool is_sum =
        event.operation == Operation::allreduce || event.operation == Operation::reduce_scatter;
    const long parts = event.operation == Operation::allgather ? recording.rank_count() : 1;
    bytes += static_cast<double>(event.bytes * parts);
    summed_bytes += is_sum ? static_cast<double>(event.bytes) : 0;
  }
  // A sharded model is gathered twice for each sum of its gradients.
  require(summed_bytes > 0 && 4 * summed_bytes >= bytes,
          "little of what its steps send is summed over the ranks");
}

void DataParallelJob::require_like_ranks() const {
  constexpr double most_imbalance = 1.2;
  std::vector<double> seconds;
  for (long rank = 0; rank < recording_.rank_count(); ++rank) {
    double host_seconds = 0;
    double gpu_seconds = 0;
    for (std::int32_t position = 0; const Event& event : recording_.ranks[rank].events) {
      if (!loop_.ranks[rank].is_in_later_steps(position++)) continue;
      host_seconds += event.own_seconds();
      gpu_seconds += event.gpu_seconds;
      const bool is_of_all =
          event.operation >= Operation::barrier && event.operation <= Operation::allgather &&
          std::ssize(recording_.communicators[event.communicator]) == recording_.rank_count();
      require(is_of_all || event.operation == Operation::wait || is_of_gpu(event.operation),
              "its steps have {}, whose pattern one size does not show",
              recording_.site_name(event.site));
    }
    seconds.push_back(recording_.uses_gpus() ? gpu_seconds : host_seconds);
  }
  const auto [least, most] = std::ranges::minmax(seconds);
  require(most <= most_imbalance * least, "its ranks' computing differs by {:.0f}%",
          100 * (1 - least / most));
}

void DataParallelJob::average(const Flights& flights) {
  const recording::RankLoop& loop = loop_.ranks[loop_.rank];
  const auto bytes_of = [&](const Flight& flight) { return own_->events[flight.event].bytes; };
  std::map<long, std::vector<Flight>> by_step;
  for (const Flight& flight : flights.all) {
    if (loop.is_in_later_steps(flight.event)) by_step[loop.step_of(flight.event)].push_back(flight);
  }
  std::map<std::vector<std::pair<Operation, std::int64_t>>, std::vector<long>> alike;
  for (const auto& [step, own] : by_step) {
    std::vector<std::pair<Operation, std::int64_t>> calls;
    for (const Flight& flight : own)
      calls.emplace_back(own_->events[flight.event].operation, bytes_of(flight));
    alike[calls].push_back(step);
  }
  const auto most =
      std::ranges::max_element(alike, {}, [](const auto& each) { return each.second.size(); });
  require(most != alike.end() && 2 * std::ssize(most->second) >= std::max(loop_.steps, 4L),
          "most of its steps do not have the same collectives");
  const std::vector<long>& usual = most->second;
  step_seconds_ =
      (by_step[usual.back()].front().start_seconds - by_step[usual.front()].front().start_seconds) /
      static_cast<double>(usual.back() - usual.front());
  // The last step ends with the run, so its transfers may have more time than is usual.
  const std::span averaged = std::span(usual).first(usual.size() - 1);
  step_ = by_step[usual.front()];
  double step_bytes = 0;
  for (std::size_t call = 0; call < step_.size(); ++call) {
    step_bytes += static_cast<double>(bytes_of(step_[call]));
    for (const auto time : {&Flight::start_seconds, &Flight::end_seconds}) {
      step_[call].*time = 0;
      for (const long step : averaged)
        step_[call].*time += (by_step[step][call].*time - by_step[step].front().start_seconds) /
                             static_cast<double>(averaged.size());
    }
    step_[call].end_seconds = std::min(step_[call].end_seconds, step_seconds_);
  }
  double all_bytes = 0;
  for (long step = usual.front(); step <= usual.back(); ++step) {
    for (const Flight& flight : by_step[step]) all_bytes += static_cast<double>(bytes_of(flight));
  }
  unusual_share_ = 1 - step_bytes * static_cast<double>(usual.back() - usual.front() + 1) /
                           std::max(all_bytes, 1.0);
  start_up_seconds_ =
      std::max(flights.rank_seconds - static_cast<double>(loop_.steps) * step_seconds_, 0.0);
  for (const Flight& flight : flights.all) {
    const Event& event = own_->events[flight.event];
    if (flight.event <= loop.ticks.front() && event.operation == Operation::bcast)
      start_up_.push_back({flight.event, flight.event});
  }
}

recording::Recording DataParallelJob::on(long ranks) const {
  recording::Recording wide = outline_of(recording_);
  wide.manifest.sizes["steps"] = static_cast<double>(loop_.steps);
  std::vector<long>& all = wide.communicators.emplace_back(ranks);
  std::iota(all.begin(), all.end(), 0);
  const bool is_sharded = std::ranges::any_of(step_, [&](const Flight& flight) {
    return own_->events[flight.event].operation == Operation::reduce_scatter;
  });
  // Each flight gets an event of its own, so that they have an order.
  recording::RecordedRank like;
  Flights flights{
      .all = {},
      .rank_seconds = start_up_seconds_ + static_cast<double>(loop_.steps) * step_seconds_};
  const auto add = [&](std::span<const Flight> own, double from_seconds) {
    for (const Flight& flight : own) {
      const auto position = static_cast<std::int32_t>(like.events.size());
      Event& event = like.events.emplace_back(own_->events[flight.event]);
      event.communicator = 0;
      event.peer = std::min(event.peer, 0);
      event.continues = false;
      if (is_sharded && event.operation == Operation::allgather)
        event.bytes = event.bytes * recording_.rank_count() / ranks;
      flights.all.push_back({position, position, from_seconds + flight.start_seconds,
                             from_seconds + flight.end_seconds});
    }
  };
  add(start_up_, 0);
  // A step's first call comes after the computing that none of its calls overlaps.
  const double lead_seconds =
      step_seconds_ - std::ranges::max(step_, {}, &Flight::end_seconds).end_seconds;
  for (long step = 0; step < loop_.steps; ++step)
    add(step_, start_up_seconds_ + lead_seconds + static_cast<double>(step) * step_seconds_);
  like.events.push_back(own_->events.back());
  const recording::RecordedRank rank = rank_with(flights, like);
  for (long count = 0; count < ranks; ++count) add_rank(wide, rank);
  return wide;
}

std::vector<std::string> DataParallelJob::caveats() const {
  constexpr double notable_share = 0.02;
  std::vector<std::string> all{
      "one recording cannot show what more ranks change, so each is assumed to keep its own work, "
      "as in a training with a fixed batch on each GPU; if yours divide one problem, record three "
      "sizes"};
  if (unusual_share_ > notable_share)
    all.push_back(fmt::format(
        "collectives that only some steps have, with {:.0f}% of the bytes, are left out",
        100 * unusual_share_));
  return all;
}

}  // namespace orrery::calibrate::infer
