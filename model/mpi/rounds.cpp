#include "model/mpi/rounds.hpp"

#include <algorithm>
#include <utility>

namespace orrery::model::mpi {

Rounds::Rounds(Job& job, const CollectiveCosts& costs, std::span<const long> ranks, PerRank& ready,
               scenarios::Library library, bool on_gpus)
    : job_(job),
      costs_(costs),
      ranks_(ranks),
      ready_(ready),
      is_kernel_(library == scenarios::Library::nccl),
      on_gpus_(on_gpus),
      pending_(ranks.size()) {}

void Rounds::add(std::span<const RoundMessage> messages, const Manner& manner) {
  while (!messages.empty()) {
    const auto others = std::ranges::find_if(messages, [&](const RoundMessage& message) {
      return message.delivery.from != messages.front().delivery.from;
    });
    post({messages.begin(), others}, manner);
    messages = {others, messages.end()};
  }
  for (const long member : busy_) complete(member, manner);
  busy_.clear();
}

bool Rounds::leaves_node(const RoundMessage& message) const {
  return message.folded_route != nullptr ||
         node_of(message.delivery.from) != node_of(message.delivery.to);
}

Rounds::Pending& Rounds::pending(long member) {
  Pending& own = pending_[member];
  if (own.awaited.empty()) {
    busy_.push_back(member);
    own.awaited.push_back(own.posted = ready_[member]);
  }
  return own;
}

void Rounds::add_packing(Cost& cost, double bytes, const Manner& manner) const {
  if (manner.packed_block == 0) return;
  cost.add(costs_.pack_byte, manner.rounds * bytes);
  cost.add(costs_.pack_block, manner.rounds * bytes / static_cast<double>(manner.packed_block));
}

void Rounds::post(std::span<const RoundMessage> sends, const Manner& manner) {
  const long member = sends.front().delivery.from;
  double count = 0;
  double leaving = 0;
  double bytes = 0;
  for (const RoundMessage& message : sends) {
    count += message.copies;
    leaving += leaves_node(message) ? message.copies : 0;
    bytes += message.copies * static_cast<double>(message.bytes);
  }
  Cost cost = manner.rounds * count * costs_.send;
  add_packing(cost, bytes, manner);
  Pending& own = pending(member);
  const Op began = own.posted;
  own.awaited.front() = own.posted = job_.schedule.add(cost, {began}, lane_of(ranks_[member]));
  const Op on_card = job_.messages.pass_card(node_of(member), manner.rounds * leaving, began);
  for (const RoundMessage& message : sends) {
    const auto& [from, to, piece, combines] = message.delivery;
    const Op matched = is_rendezvous(message.bytes) ? ready_[to] : no_op;
    // Only the last message waits for the rank and the card to finish posting. The others, and most
    // of a message that represents many, are already under way.
    const bool is_last = &message == &sends.back() && message.copies == 1;
    const Op arrived = is_last ? transfer(message, {own.posted, on_card, matched}, manner)
                               : transfer(message, {began, matched}, manner);
    if (is_rendezvous(message.bytes)) own.awaited.push_back(arrived);
    Pending& theirs = pending(to);
    theirs.awaited.push_back(arrived);
    if (&message == &sends.back() && !is_last)
      theirs.awaited.insert(theirs.awaited.end(), {own.posted, on_card});
    const double all_bytes = message.copies * static_cast<double>(message.bytes);
    theirs.received += message.copies;
    theirs.received_bytes += all_bytes;
    theirs.combined_bytes += combines ? all_bytes : 0;
    if (leaves_node(message) || job_.schedule[arrived].transfer >= 0) continue;
    if (std::exchange(theirs.local_message_bytes, message.bytes) >= 0)
      theirs.later_local_bytes += all_bytes;
  }
}

Op Rounds::transfer(const RoundMessage& message, After after, const Manner& manner) {
  const long from = message.delivery.from;
  const long to = message.delivery.to;
  const Multiple multiple{message.copies, manner.rounds, manner.nodes};
  Messages& messages = job_.messages;
  if (message.folded_route != nullptr) {
    return messages.send_over(*message.folded_route, message.bytes, after, multiple, manner.jitter,
                              manner.load);
  }
  if (leaves_node(message)) {
    return messages.send_over(messages.route(node_of(from), node_of(to), cards()), message.bytes,
                              after, multiple, manner.jitter);
  }
  if (is_kernel_ && on_gpus_)
    return messages.send_over_gpu_links(ranks_[from], ranks_[to], message.bytes, {}, after,
                                        multiple);
  return messages.send_between_ranks(ranks_[from], ranks_[to], message.bytes, on_gpus_, after,
                                     multiple);
}

void Rounds::complete(long member, const Manner& manner) {
  Pending& own = pending_[member];
  Cost cost = manner.rounds * costs_.round;
  cost.add(costs_.receive, manner.rounds * own.received);
  cost.add(costs_.combine_byte, manner.rounds * own.combined_bytes);
  add_packing(cost, own.received_bytes, manner);
  if (own.later_local_bytes > 0) {
    cost.add(job_.costs.transfers.memory_copy(job_.placement.hardware(node_of(member)),
                                              own.local_message_bytes),
             manner.rounds * own.later_local_bytes / static_cast<double>(own.local_message_bytes));
  }
  ready_[member] = job_.schedule.add(cost, own.awaited, lane_of(ranks_[member]));
  own.awaited.clear();
  own = {.awaited = std::move(own.awaited)};
}

}  // namespace orrery::model::mpi
