#pragma once

#include "model/costs/cost.hpp"
#include "model/costs/cost_model.hpp"
#include "model/network/network.hpp"

namespace orrery::model {

/// Parameter::limit, for the efficiency whose name starts so.
double efficiency_limit(std::string_view name);

/// What software adds to a link for some range of sizes.
struct Piece {
  long from_bytes = 0;
  ParameterId overhead = no_parameter;
  ParameterId efficiency = no_parameter;
};

/// The start of the names of a piece's parameters. `medium` is network or memory.
std::string piece_name(std::string_view medium, long from_bytes);

/// Times of messages and copies that have their links to themselves.
class TransferCosts {
 public:
  /// Adds the parameters that `model` lacks.
  explicit TransferCosts(CostModel& model);

  /// Of the sender's and the receiver's processor, for each message.
  Cost send(scenarios::Mode mode = scenarios::Mode::nonblocking) const;
  Cost receive() const;

  /// Whether a message waits for its receiver, and its sender for it.
  bool is_rendezvous(long bytes) const { return static_cast<double>(bytes) > eager_bytes(); }
  double eager_bytes() const { return value(eager_bytes_); }

  /// Until the first byte arrives. `jitter` is a draw with mean 1, or 0 for none.
  Cost network_latency(const Route& route, long bytes, double jitter) const;
  const Piece& network_piece(long bytes) const;
  double network_efficiency(long bytes) const { return value(network_piece(bytes).efficiency); }

  /// Of a network card, for each message that it sends.
  Cost card() const { return {card_, Part::overhead, value(card_)}; }

  /// A whole message between two ranks of a node, and its two parts.
  Cost through_memory(const platforms::Node& node, long bytes) const;
  Cost memory_latency(const platforms::Node& node, long bytes) const;
  Cost memory_copy(const platforms::Node& node, long bytes) const;
  const Piece& memory_piece(long bytes) const;

  /// What all of a node's ranks together can copy, in the terms of its `memory` link.
  double shared_memory_bytes_per_second(const platforms::Node& node) const;
  ParameterId memory_contention() const { return contention_; }

  /// A copy and the wait for it.
  Cost copy(const platforms::Node& node, scenarios::Direction direction, long bytes) const;
  const Piece& copy_piece(scenarios::Direction direction) const {
    return copies_[static_cast<std::size_t>(direction)];
  }

  double value(ParameterId id) const { return parameters_[id].value; }

 private:
  const Parameters& parameters_;
  ParameterId send_, persistent_send_, receive_, eager_bytes_, latency_factor_, jitter_;
  ParameterId card_, contention_;
  std::vector<Piece> network_;
  std::vector<Piece> memory_;
  /// By Direction.
  std::vector<Piece> copies_;
};

}  // namespace orrery::model
