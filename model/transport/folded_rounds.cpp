#include "model/transport/folded_rounds.hpp"

#include <algorithm>

namespace orrery::model {
namespace {

using scenarios::Range;

/// Gives each message that left the stretch to a rank that sends and has received none, so that the
/// same ranks take part and each does as much as a real one.
void deal_out(std::span<Message> messages, long ranks) {
  std::vector<bool> is_free(ranks);
  const auto stays = [ranks](const Message& message) {
    return Range{0, ranks}.contains(message.from_rank + message.real_distance);
  };
  for (const Message& message : messages) is_free[message.from_rank] = true;
  for (const Message& message : messages) {
    if (stays(message)) is_free[message.to_rank] = false;
  }
  std::vector<Message*> left;
  for (Message& message : messages) {
    if (stays(message)) continue;
    if (!is_free[message.to_rank]) left.push_back(&message);
    is_free[message.to_rank] = false;
  }
  long rank = 0;
  for (Message* message : left) {
    while (rank < ranks && !is_free[rank]) ++rank;
    if (rank < ranks) message->to_rank = rank++;
  }
}

}  // namespace

void FoldedRounds::list(const Pattern& pattern, Range stretch, bool is_symmetric,
                        std::vector<Message>& messages) const {
  const std::size_t first = messages.size();
  const auto wrapped = [&](long rank) {
    return ((rank - stretch.first) % stretch.size() + stretch.size()) % stretch.size();
  };
  // Only a route marks a message as leaving its node. The caller puts the right one in.
  static const Route unknown;
  pattern(is_symmetric ? stretch : Range{0, run_.ranks()}, [&](const scenarios::Delivery& each) {
    if (!stretch.contains(each.from) && (is_symmetric || !stretch.contains(each.to))) return;
    const bool leaves = each.from / run_.ranks_per_node != each.to / run_.ranks_per_node;
    messages.push_back({.from_rank = wrapped(each.from),
                        .to_rank = wrapped(each.to),
                        .bytes = each.piece.size(),
                        .combines = each.combines,
                        .folded_route = leaves ? &unknown : nullptr,
                        .real_distance = each.to - each.from});
  });
  if (is_symmetric) deal_out(std::span(messages).subspan(first), stretch.size());
}

const FoldedRound& FoldedRounds::of(const Round& round, long nodes, const Sending& sending) {
  const Survey& survey = surveys_.of(round);
  const auto [known, is_new] = known_.try_emplace(&survey);
  FoldedRound& folded = known->second;
  if (!is_new) return folded;
  const long each = run_.ranks_per_node;
  const long first = std::clamp(survey.busiest_node - nodes / 2, 0L, run_.ranks() / each - nodes);
  for (const Pattern& pattern : round.patterns)
    list(pattern, {first * each, (first + nodes) * each}, round.is_symmetric, folded.messages);
  if (folded.messages.empty()) return folded;
  std::ranges::stable_sort(folded.messages, {}, &Message::from_rank);

  std::vector<double> leaving_bytes(nodes);
  double bytes = 0;
  for (const Message& message : folded.messages) {
    bytes += static_cast<double>(message.bytes);
    if (message.folded_route != nullptr)
      leaving_bytes[message.from_rank / each] += static_cast<double>(message.bytes);
  }
  const auto routes =
      transport_.folded_routes(survey, nodes, std::ranges::max(leaving_bytes), sending);
  for (Message& message : folded.messages) {
    if (message.folded_route != nullptr) message.folded_route = routes[message.from_rank / each];
  }
  folded.message_factor = survey.messages / static_cast<double>(folded.messages.size());
  folded.byte_factor = bytes > 0 ? survey.bytes / bytes : 0;
  return folded;
}

}  // namespace orrery::model
