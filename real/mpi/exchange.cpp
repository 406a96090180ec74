#include "real/mpi/exchange.hpp"

#include <algorithm>
#include <map>

namespace orrery::real::mpi {
namespace {

using scenarios::Mode;

constexpr int own_tag = 1;
constexpr int background_tag = 4;

std::vector<Parcel> in_chunks(const scenarios::Run& run, const std::vector<Parcel>& parcels) {
  std::vector<Parcel> chunks;
  for (const Parcel& parcel : parcels) {
    const long count = scenarios::transfer_chunks(run, parcel.bytes);
    for (long index = 0; index < count; ++index) {
      chunks.push_back(parcel.part(scenarios::block_of(index, count, parcel.bytes)));
    }
  }
  return chunks;
}

}  // namespace

Exchange::Exchange(const scenarios::Run& run, const std::vector<Parcel>& sends,
                   const std::vector<Parcel>& receives, bool in_background)
    : mode_(run.mode),
      tag_(in_background ? background_tag : own_tag),
      sends_(in_chunks(run, sends)),
      receives_(in_chunks(run, receives)),
      delivers_(std::ranges::any_of(receives_, [](auto& in) { return !in.mirrors.empty(); })) {
  for (const Parcel& out : sends_) {
    sent_.messages += std::ssize(out.peers);
    sent_.message_bytes += std::ssize(out.peers) * out.bytes;
  }
  requests_.handles.resize(receives_.size() + sent_.messages, MPI_REQUEST_NULL);
  if (mode_ == Mode::persistent) make_persistent_requests();
  if (mode_ == Mode::blocking) plan_turns();
}

void Exchange::make_persistent_requests() {
  MPI_Request* request = requests_.handles.data();
  for (const Parcel& in : receives_) {
    check(MPI_Recv_init(in.wire, to_count(in.bytes), MPI_BYTE, in.peers.front(), tag_,
                        MPI_COMM_WORLD, request++));
  }
  for (const Parcel& out : sends_) {
    for (const int peer : out.peers) {
      check(MPI_Send_init(out.wire, to_count(out.bytes), MPI_BYTE, peer, tag_, MPI_COMM_WORLD,
                          request++));
    }
  }
}

// Messages are ordered by the cyclic distance between their ranks, then by their position among
// those of that distance. Both ends agree on this order and follow it, so there is no deadlock.
void Exchange::plan_turns() {
  const int rank = rank_in(MPI_COMM_WORLD);
  const int ranks = size_of(MPI_COMM_WORLD);
  std::map<std::pair<int, long>, Turn> turns;
  std::map<int, long> sent_to;
  std::map<int, long> received_from;
  for (Parcel& out : sends_) {
    for (const int peer : out.peers) {
      Turn& turn = turns[{(peer - rank + ranks) % ranks, sent_to[peer]++}];
      turn.send = &out;
      turn.destination = peer;
    }
  }
  for (Parcel& in : receives_) {
    const int peer = in.peers.front();
    turns[{(rank - peer + ranks) % ranks, received_from[peer]++}].receive = &in;
  }
  for (const auto& [order, turn] : turns) turns_.push_back(turn);
}

void Exchange::start() {
  if (mode_ == Mode::blocking) return;
  const bool persistent = mode_ == Mode::persistent;
  // MPI_Startall may start requests in any order, which would mix up the messages.
  MPI_Request* request = requests_.handles.data();
  for (const Parcel& in : receives_) {
    check(persistent ? MPI_Start(request++)
                     : MPI_Irecv(in.wire, to_count(in.bytes), MPI_BYTE, in.peers.front(), tag_,
                                 MPI_COMM_WORLD, request++));
  }
  for (Parcel& out : sends_) out.start_filling();
  for (Parcel& out : sends_) {
    out.wait_until_filled();
    for (const int peer : out.peers) {
      check(persistent ? MPI_Start(request++)
                       : MPI_Isend(out.wire, to_count(out.bytes), MPI_BYTE, peer, tag_,
                                   MPI_COMM_WORLD, request++));
    }
  }
}

void Exchange::take_turns() {
  for (Parcel& out : sends_) out.start_filling();
  for (const auto& [out, destination, in] : turns_) {
    if (out) out->wait_until_filled();
    if (out && in) {
      check(MPI_Sendrecv(out->wire, to_count(out->bytes), MPI_BYTE, destination, tag_, in->wire,
                         to_count(in->bytes), MPI_BYTE, in->peers.front(), tag_, MPI_COMM_WORLD,
                         MPI_STATUS_IGNORE));
    } else if (out) {
      check(MPI_Send(out->wire, to_count(out->bytes), MPI_BYTE, destination, tag_, MPI_COMM_WORLD));
    } else if (in) {
      check(MPI_Recv(in->wire, to_count(in->bytes), MPI_BYTE, in->peers.front(), tag_,
                     MPI_COMM_WORLD, MPI_STATUS_IGNORE));
    }
    if (in) in->start_delivery();
  }
}

void Exchange::deliver_as_received() {
  for (std::size_t left = receives_.size(); left > 0; --left) {
    int arrived = 0;
    check(MPI_Waitany(to_count(std::ssize(receives_)), requests_.handles.data(), &arrived,
                      MPI_STATUS_IGNORE));
    receives_[arrived].start_delivery();
  }
}

void Exchange::finish() {
  if (requests_.handles.empty()) return;
  if (mode_ == Mode::blocking) {
    take_turns();
  } else {
    if (delivers_) deliver_as_received();
    requests_.wait_for_all();
  }
  if (!delivers_) return;
  for (const Parcel& in : receives_) in.wait_until_delivered();
}

bool Exchange::try_to_finish() {
  if (!requests_.have_all_ended()) return false;
  for (const Parcel& in : receives_) in.start_delivery();
  for (const Parcel& in : receives_) in.wait_until_delivered();
  return true;
}

void Exchange::count(scenarios::Counts& counts) const {
  counts.messages += sent_.messages;
  counts.message_bytes += sent_.message_bytes;
}

}  // namespace orrery::real::mpi
