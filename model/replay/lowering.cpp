#include "model/replay/lowering.hpp"

#include <algorithm>
#include <unordered_set>

#include "model/mpi/collective.hpp"
#include "support/text.hpp"

namespace orrery::model {
namespace {

using recording::Buffer;
using recording::Event;
using recording::none;
using recording::Operation;

/// After this many operations a schedule ends at the next chance, so that it stays in the cache.
constexpr long enough_operations = 20'000;

/// Only MPI may have to stage a message.
Residence residence_of(const Event& sending) {
  return sending.buffer == Buffer::gpu ? Residence::same_devices : Residence::host;
}

/// The two reduce-scatters are one operation, which only the name of the function tells apart.
bool lists_counts(const recording::Recording& recording, const Event& event) {
  return event.operation == Operation::reduce_scatter && !event.uses_stream() &&
         normalized_name(recording.sites[event.site].function).find("_block") == std::string::npos;
}

}  // namespace

ReplayLowering::ReplayLowering(const Replay& replay, const recording::Matching& matching)
    : replay_(replay),
      matching_(matching),
      stages_(recording_.ranks.size() + recording_.streams.size()),
      ready_(recording_.ranks.size()),
      entered_(recording_.ranks.size()),
      scratch_(recording_.ranks.size()),
      flights_(matching.messages.size()) {}

mpi::PerRank ReplayLowering::fill(Job& job, std::span<const double> delays_seconds) {
  job_ = &job;
  ++schedule_;
  stays_.clear();
  marks_.clear();
  for (long rank = std::ssize(slowdowns_); rank < std::ssize(ready_); ++rank) {
    const platforms::Node& node = job.placement.hardware(job.placement.node_of_rank(rank));
    const double cores =
        static_cast<double>(node.cores) / static_cast<double>(job.run.ranks_per_node);
    slowdowns_.push_back(replay_.core_flops_per_second / node.core_flops_per_second *
                         std::max(recording_.busy_cores() / cores, 1.0));
  }
  for (std::size_t rank = 0; rank < ready_.size(); ++rank)
    entered_[rank] = ready_[rank] =
        job.schedule.add(Cost(no_parameter, Part::waiting, delays_seconds[rank]), {});
  if (recording_.uses_gpus()) prepare_streams();
  const auto ranks = static_cast<std::int32_t>(ready_.size());
  for (is_cut_ = false; !has_ended() && !is_cut_;) {
    const auto [lane, stages] = matching_.turns[turn_];
    if (stages_[lane] >= stages) {
      ++turn_;
    } else if (const std::int32_t stage = stages_[lane]++; lane >= ranks) {
      stage % 2 == 0 ? start_entry(lane - ranks, stage / 2) : end_entry(lane - ranks, stage / 2);
    } else {
      stage % 2 == 0 ? start(lane, stage / 2) : end(lane, stage / 2);
    }
  }
  if (!recording_.uses_gpus()) return ready_;
  // The host may be many steps ahead of its GPU.
  note_origin(Origin::other, 0, 0, 0);
  if (const recording::Loop* loop = replay_.loop; marks_.size() == 2) {
    const auto rank = static_cast<std::int32_t>(loop->rank);
    marks_[0].op = join_with_launched(marks_[0].op, rank, loop->ranks[rank].ticks.front() + 1);
    marks_[1].op = join_with_launched(marks_[1].op, rank, loop->ranks[rank].ticks.back() + 1);
  }
  for (std::size_t stream = 0; stream < ended_.size(); ++stream) {
    Op& last = ready_[recording_.streams[stream].rank];
    if (!ended_[stream].empty()) last = job.schedule.join({last, ended_[stream].back()});
  }
  return ready_;
}

void ReplayLowering::note_origin(Origin::Kind kind, std::int32_t rank, std::int32_t event,
                                 std::int32_t site) {
  if (!recording_.uses_gpus()) return;
  if (!origins_.empty() && origins_.back().first == job_->schedule.size()) origins_.pop_back();
  origins_.push_back({job_->schedule.size(), kind, rank, event, site});
}

mpi::Manner ReplayLowering::manner_of(Buffer buffer) const {
  if (buffer == Buffer::stream && stream_costs_) return {{Sending::gpu_kernels}, &*stream_costs_};
  return buffer == Buffer::gpu ? mpi::point_to_point(*job_) : mpi::Manner();
}

mpi::Manner ReplayLowering::manner_at(std::int32_t link) const {
  const recording::MatchedMessage& matched = matching_.messages[link];
  return manner_of(event_at(matched.from_rank, matched.send).buffer);
}

Message ReplayLowering::message_at(std::int32_t link) const {
  const recording::MatchedMessage& matched = matching_.messages[link];
  const Flight& flight = flights_[link];
  const Event& send = event_at(matched.from_rank, matched.send);
  return {
      .from_rank = matched.from_rank,
      .to_rank = matched.to_rank,
      .bytes = send.bytes,
      .source = residence_of(send),
      .target = residence_of(send),
      .posted = flight.posted,
      .on_card = flight.on_card,
      .requested = matched.has_handshake && flight.schedule == schedule_ ? flight.requested : no_op,
      .sent = flight.delivered,
      .delivered = flight.delivered};
}

Message ReplayLowering::transferred(std::int32_t link) {
  Message message = message_at(link);
  if (message.delivered != no_op) return message;
  // The cost model chooses a handshake by size alone, but MPI_Ssend has one at any size.
  message.posted = job_->schedule.join({message.posted, message.requested});
  mpi::transfer(*job_, message, manner_at(link));
  flights_[link].delivered = message.delivered;
  return message;
}

bool ReplayLowering::holds_sender(std::int32_t link) const {
  const recording::MatchedMessage& matched = matching_.messages[link];
  const Event& send = event_at(matched.from_rank, matched.send);
  return matched.has_handshake ||
         (send.operation != Operation::buffered_send &&
          job_->transport.holds_sender(send.bytes, manner_of(send.buffer)));
}

void ReplayLowering::pass_time_before(std::int32_t rank, const Event& event) {
  Schedule& schedule = job_->schedule;
  const auto compute = [&](double recorded_seconds, Op after) {
    const Cost cost(no_parameter, Part::kernel, recorded_seconds * slowdowns_[rank]);
    return schedule.add(cost, {after}, mpi::lane_of(rank));
  };
  Op& ready = ready_[rank];
  if (event.beside_seconds > 0)
    ready = schedule.join({ready, compute(event.beside_seconds, entered_[rank])});
  if (event.computing_seconds > 0) ready = compute(event.computing_seconds, ready);
  if (event.unmodelled_seconds > 0)
    ready = schedule.add(Cost(no_parameter, Part::unexplained, event.unmodelled_seconds), {ready},
                         mpi::lane_of(rank));
  for (const float seconds : {event.beside_seconds, event.computing_seconds,
                              event.unmodelled_seconds, event.in_mpi_seconds})
    replayed_seconds_ += seconds;
}

// The data goes one way, and a request or an acknowledgement the other. The target does nothing.
void ReplayLowering::access_window(std::int32_t link, Operation operation, Op& ready) {
  const mpi::Manner manner = manner_at(link);
  Message out = message_at(link);
  Message back{.from_rank = out.to_rank, .to_rank = out.from_rank, .bytes = 0};
  if (operation == Operation::get) std::swap(out.bytes, back.bytes);
  ready = mpi::post(*job_, std::span(&out, 1), ready, manner);
  (operation == Operation::get ? out : back).control = true;
  back.posted = job_->transport.carry(out, manner);
  flights_[link].delivered = job_->transport.carry(back, manner);
  ++open_ends_;
}

void ReplayLowering::start(std::int32_t rank, std::int32_t position) {
  const Event& event = event_at(rank, position);
  if (const recording::Loop* loop = replay_.loop; loop != nullptr && rank == loop->rank) {
    const std::vector<std::int32_t>& ticks = loop->ranks[rank].ticks;
    if (position == ticks.front() + 1 || position == ticks.back() + 1)
      marks_.push_back({ready_[rank], job_->schedule.amounts});
  }
  note_origin(Origin::host, rank, position, event.site);
  pass_time_before(rank, event);
  entered_[rank] = ready_[rank];
  if (event.uses_stream()) {
    launched_[rank][position] = ready_[rank];
  } else {
    note_origin(Origin::communication, rank, position, event.site);
    start_transfer(rank, position, ready_[rank]);
  }
}

void ReplayLowering::start_transfer(std::int32_t rank, std::int32_t position, Op& ready) {
  const Event& event = event_at(rank, position);
  const std::int32_t link = matching_.links[rank][position];
  if (is_send(event.operation)) {
    Message message = message_at(link);
    ready = mpi::post(*job_, std::span(&message, 1), ready, manner_at(link));
    flights_[link].posted = message.posted;
    flights_[link].on_card = message.on_card;
    const recording::MatchedMessage& matched = matching_.messages[link];
    open_ends_ += (matched.receive == none ? 0 : 1) + (holds_sender(link) ? 1 : 0);
    if (!matched.has_handshake) transferred(link);
  } else if (event.operation == Operation::receive) {
    flights_[link].requested = ready;
    flights_[link].schedule = schedule_;
  } else if (is_one_sided(event.operation)) {
    access_window(link, event.operation, ready);
  } else if (is_collective(event.operation)) {
    meetings_[link].ready[rank] = ready;
  }
}

void ReplayLowering::end(std::int32_t rank, std::int32_t position) {
  const Event& event = event_at(rank, position);
  Op& ready = ready_[rank];
  if (const std::int32_t awaited = awaited_by(event, position); awaited != none) {
    note_origin(Origin::communication, rank, awaited, event_at(rank, awaited).site);
    end_transfer(rank, awaited, ready);
  } else {
    note_origin(Origin::other, rank, position, event.site);
    ready = join_with(ready, recording_.ranks[rank].awaited_by(event));
  }
  if (ready != entered_[rank]) stays_.push_back({rank, position, entered_[rank], ready});
}

void ReplayLowering::end_transfer(std::int32_t rank, std::int32_t position, Op& ready) {
  const std::int32_t link = matching_.links[rank][position];
  if (link == none) return;
  const Operation operation = event_at(rank, position).operation;
  if (is_collective(operation)) {
    end_meeting(rank, link, awaited_by(event_at(rank, position), position) == position, ready);
  } else if (operation == Operation::receive) {
    const Message message = transferred(link);
    ready = mpi::complete(*job_, rank, {}, std::array{&message}, ready, manner_at(link));
    --open_ends_;
  } else if (is_one_sided(operation)) {
    ready = job_->schedule.join({ready, flights_[link].delivered});
    --open_ends_;
  } else if (operation == Operation::probe) {
    // A probe sees the envelope, which arrives ahead of the data.
    Message envelope = message_at(link);
    envelope.control = true;
    ready = job_->schedule.join({ready, job_->transport.carry(envelope, manner_at(link))});
  } else if (is_send(operation) && holds_sender(link)) {
    ready = job_->schedule.join({ready, transferred(link).sent});
    --open_ends_;
  }
}

void ReplayLowering::end_meeting(std::int32_t rank, std::int32_t link, bool has_blocked,
                                 Op& ready) {
  const recording::Meeting& meeting = matching_.meetings[link];
  OpenMeeting& open = meetings_.at(link);
  if (!std::exchange(open.is_held, true)) {
    for (const auto& [member, op] : open.ready) scratch_[member] = op;
    hold(meeting);
    for (auto& [member, op] : open.ready) op = scratch_[member];
    is_cut_ = can_cut_at(link);
  }
  const Op left = open.ready.extract(rank).mapped();
  ready = has_blocked ? left : job_->schedule.join({ready, left});
  // The other ranks also leave the collective in this schedule.
  while (is_cut_ && !open.ready.empty()) {
    const auto [other, op] = *open.ready.begin();
    open.ready.erase(other);
    ready_[other] = op;
    stays_.push_back({other, stages_[other]++ / 2, entered_[other], op});
  }
  if (open.ready.empty()) meetings_.erase(link);
}

bool ReplayLowering::can_cut_at(std::int32_t link) const {
  const recording::Meeting& meeting = matching_.meetings[link];
  const std::vector<long>& members = recording_.communicators[meeting.communicator];
  if (job_->schedule.size() < enough_operations || open_ends_ > 0 || meetings_.size() > 1 ||
      members.size() < ready_.size() || recording_.uses_gpus())
    return false;
  // Cut only at collectives that no rank leaves long before the others.
  for (std::size_t member = 0; member < members.size(); ++member) {
    const Event& event = event_at(members[member], meeting.events[member]);
    if (event.request != none || event.peer != none || event.operation > Operation::alltoall)
      return false;
  }
  return true;
}

void ReplayLowering::hold(const recording::Meeting& meeting) {
  std::vector<long> members = recording_.communicators[meeting.communicator];
  if (members.size() == 1) return;
  const Event& first = event_at(members.front(), meeting.events.front());
  const long root = first.peer == none ? members.front() : first.peer;
  std::vector<Message> messages;
  long bytes = 0;
  for (std::size_t member = 0; member < members.size(); ++member) {
    const long rank = members[member];
    const Event& event = event_at(rank, meeting.events[member]);
    bytes += event.bytes;
    if (rank != root && first.operation == Operation::gather)
      messages.push_back({rank, root, event.bytes});
    if (rank != root && first.operation == Operation::scatter)
      messages.push_back({root, rank, event.bytes});
    for (const recording::Share& share : recording_.ranks[rank].shares_of(event)) {
      if (share.peer != rank) messages.push_back({rank, share.peer, share.bytes});
    }
  }
  if (first.operation > Operation::alltoall && first.operation != Operation::scan) {
    const std::unordered_set present(members.begin(), members.end());
    std::erase_if(messages, [&](const Message& message) {
      return !present.contains(message.from_rank) || !present.contains(message.to_rank);
    });
    for (Message& message : messages) message.source = message.target = residence_of(first);
    return mpi::exchange(*job_, messages, scratch_, manner_of(first.buffer));
  }
  const auto root_place = std::ranges::find(members, root);
  if (root_place != members.end()) std::ranges::rotate(members, root_place);
  job_->sends_from_gpus = first.buffer != Buffer::host;
  mpi::add_collective(
      *job_,
      {.kind = kind_of(first.operation),
       .bytes = bytes / std::ssize(members),
       .library = first.buffer == Buffer::stream ? replay_.stream_library : replay_.library,
       .members = members,
       .lists_counts = lists_counts(recording_, first)},
      scratch_);
  job_->sends_from_gpus = job_->run.on_gpu();
}

}  // namespace orrery::model
