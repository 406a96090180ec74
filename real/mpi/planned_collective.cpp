#include "real/mpi/planned_collective.hpp"

#include <algorithm>
#include <cstring>

namespace orrery::real::mpi {
namespace {

using namespace scenarios;

constexpr int tag = 3;

void add_floats(std::byte* to, const std::byte* from, long bytes) {
  for (long offset = 0; offset < bytes; offset += sizeof(float)) {
    float sum = 0;
    float term = 0;
    std::memcpy(&sum, to + offset, sizeof sum);
    std::memcpy(&term, from + offset, sizeof term);
    sum += term;
    std::memcpy(to + offset, &sum, sizeof sum);
  }
}

}  // namespace

PlannedCollective::PlannedCollective(const CollectiveCall& call, MPI_Comm members, std::byte* input,
                                     std::byte* result, bool has_contents)
    : kind_(call.kind),
      element_bytes_(call.element_bytes),
      part_bytes_(call.size * call.element_bytes),
      members_(members),
      length_(vector_size(kind_, call.size, member_count_)),
      input_(input),
      vector_(kind_ == CollectiveKind::bcast && member_ == 0 ? input : result),
      has_contents_(has_contents) {
  long scratch_bytes = 0;
  for (const Phase& phase : plan_of(call)) {
    for (long number = 0; number < phase.turns(); ++number) {
      Turn turn;
      long bytes = 0;
      phase.deliveries_in_turn(number, {0, member_count_}, [&](const Delivery& delivery) {
        if (delivery.from != member_ && delivery.to != member_) return;
        bytes += bytes_of(delivery.piece);
        (delivery.from == member_ ? turn.sends : turn.receives).push_back(delivery);
        if (delivery.from == member_) counts_ += {0, 1, bytes_of(delivery.piece)};
      });
      scratch_bytes = std::max(scratch_bytes, bytes);
      if (!turn.sends.empty() || !turn.receives.empty()) turns_.push_back(std::move(turn));
    }
  }
  scratch_.resize(scratch_bytes);
}

template <class Visit>
void PlannedCollective::for_each_part(const Piece& piece, Visit visit) const {
  const long run = piece.run == 0 ? piece.range.size() : piece.run;
  for (long first = piece.range.first; first < piece.range.end;
       first += std::max(run, piece.period)) {
    const long end = std::min(first + run, piece.range.end);
    if (first < length_)
      visit(vector_ + first * element_bytes_, (std::min(end, length_) - first) * element_bytes_);
    if (const long wrapped = std::max(first, length_); end > wrapped)
      visit(vector_ + (wrapped - length_) * element_bytes_, (end - wrapped) * element_bytes_);
  }
}

bool PlannedCollective::is_unbroken(const Piece& piece) const {
  return piece.size() == piece.range.size() && piece.range.end <= length_;
}

void PlannedCollective::run() {
  if (has_contents_) load();
  for (const Turn& turn : turns_) {
    post(turn);
    requests_.wait_for_all();
    absorb(turn);
  }
  if (has_contents_) unload();
}

void PlannedCollective::start() {
  if (has_contents_) load();
  turns_done_ = 0;
  if (!turns_.empty()) post(turns_.front());
}

bool PlannedCollective::advance() {
  while (turns_done_ < turns_.size()) {
    if (!requests_.have_all_ended()) return false;
    absorb(turns_[turns_done_]);
    if (++turns_done_ < turns_.size()) post(turns_[turns_done_]);
  }
  if (has_contents_) unload();
  return true;
}

// An all-to-all's blocks are stored by distance to the peer, as shifts.hpp describes.
void PlannedCollective::load() {
  const long own_offset = member_ * part_bytes_;
  if (kind_ == CollectiveKind::alltoall) {
    std::rotate_copy(input_, input_ + own_offset, input_ + length_, vector_);
  } else if (kind_ != CollectiveKind::bcast) {
    std::copy_n(input_, part_bytes_,
                vector_ + (kind_ == CollectiveKind::allgather ? own_offset : 0));
  }
}

void PlannedCollective::unload() {
  if (kind_ != CollectiveKind::alltoall) return;
  for (long sender = 0; sender < member_count_; ++sender) {
    const long distance = (member_ - sender + member_count_) % member_count_;
    if (distance <= sender) continue;
    std::swap_ranges(vector_ + sender * part_bytes_, vector_ + (sender + 1) * part_bytes_,
                     vector_ + distance * part_bytes_);
  }
}

// Receives go to the scratch space, since their final place may still be in use by a send.
void PlannedCollective::post(const Turn& turn) {
  std::vector<MPI_Request>& requests = requests_.handles;
  requests.assign(turn.receives.size() + turn.sends.size(), MPI_REQUEST_NULL);
  MPI_Request* request = requests.data();
  std::byte* free = scratch_.data();
  for (const auto& [from, to, piece, combines] : turn.receives) {
    check(MPI_Irecv(free, to_count(bytes_of(piece)), MPI_BYTE, static_cast<int>(from), tag,
                    members_, request++));
    free += bytes_of(piece);
  }
  for (const auto& [from, to, piece, combines] : turn.sends) {
    const bool in_place = has_contents_ && is_unbroken(piece);
    const std::byte* data = in_place ? vector_ + piece.range.first * element_bytes_ : free;
    if (has_contents_ && !in_place)
      for_each_part(piece,
                    [&](std::byte* part, long bytes) { free = std::copy_n(part, bytes, free); });
    check(MPI_Isend(data, to_count(bytes_of(piece)), MPI_BYTE, static_cast<int>(to), tag, members_,
                    request++));
  }
}

void PlannedCollective::absorb(const Turn& turn) {
  const std::byte* arrived = scratch_.data();
  for (const Delivery& delivery : turn.receives) {
    if (!has_contents_) break;
    for_each_part(delivery.piece, [&](std::byte* part, long bytes) {
      delivery.combines ? add_floats(part, arrived, bytes)
                        : void(std::copy_n(arrived, bytes, part));
      arrived += bytes;
    });
  }
}

}  // namespace orrery::real::mpi
