#include "real/mpi/nbody/allgather.hpp"

#ifdef OPEN_MPI
#include <mpi-ext.h>
#endif

#include <algorithm>

// Persistent collectives are in MPI 4, and an extension in Open MPI 4. Without them the nonblocking
// collective is used instead.
#if MPI_VERSION >= 4 || OMPI_MAJOR_VERSION >= 5
#define ORRERY_ALLGATHERV_INIT MPI_Allgatherv_init
#elif defined(OMPI_HAVE_MPI_EXT_PCOLLREQ)
#define ORRERY_ALLGATHERV_INIT MPIX_Allgatherv_init
#endif

namespace orrery::real::mpi {

using scenarios::Mode;

namespace {

/// Merges adjacent blocks, so that they go to the devices in one copy however many ranks there are.
void append_or_extend(std::vector<Parcel>& parcels, Parcel added) {
  const auto continues = [&](const Mirror& first, const Mirror& second) {
    return first.device == second.device && first.part.end == parcels.back().bytes &&
           second.part.first == 0 && first.data + first.part.size() == second.data;
  };
  if (parcels.empty() || parcels.back().wire + parcels.back().bytes != added.wire ||
      !std::ranges::equal(parcels.back().mirrors, added.mirrors, continues)) {
    parcels.push_back(std::move(added));
    return;
  }
  Parcel& last = parcels.back();
  last.bytes += added.bytes;
  for (std::size_t index = 0; index < last.mirrors.size(); ++index) {
    last.mirrors[index].part.end += added.mirrors[index].part.size();
  }
}

}  // namespace

Allgather::Allgather(const scenarios::Run& run, const std::vector<Parcel>& blocks)
    : mode_(run.mode), array_(blocks.front().wire) {
  const long rank = rank_in(MPI_COMM_WORLD);
  const long largest_bytes = std::ranges::max_element(blocks, {}, &Parcel::bytes)->bytes;
  const long chunks = scenarios::transfer_chunks(run, largest_bytes);
  chunks_.resize(chunks);
  requests_.handles.resize(chunks, MPI_REQUEST_NULL);
  for (long index = 0; index < chunks; ++index) {
    Chunk& chunk = chunks_[index];
    for (long owner = 0; owner < std::ssize(blocks); ++owner) {
      Parcel part = blocks[owner].part(scenarios::block_of(index, chunks, blocks[owner].bytes));
      chunk.sizes.push_back(to_count(part.bytes));
      chunk.offsets.push_back(to_count(part.wire - array_));
      if (owner == rank) {
        chunk.own = std::move(part);
      } else {
        append_or_extend(chunk.others, std::move(part));
      }
    }
#ifdef ORRERY_ALLGATHERV_INIT
    if (mode_ != Mode::persistent) continue;
    check(ORRERY_ALLGATHERV_INIT(MPI_IN_PLACE, 0, MPI_BYTE, array_, chunk.sizes.data(),
                                 chunk.offsets.data(), MPI_BYTE, MPI_COMM_WORLD, MPI_INFO_NULL,
                                 &requests_.handles[index]));
#endif
  }
}

void Allgather::start(Chunk& chunk, MPI_Request& request) {
  if (mode_ == Mode::blocking) {
    check(MPI_Allgatherv(MPI_IN_PLACE, 0, MPI_BYTE, array_, chunk.sizes.data(),
                         chunk.offsets.data(), MPI_BYTE, MPI_COMM_WORLD));
  } else if (request != MPI_REQUEST_NULL) {
    check(MPI_Start(&request));
  } else {
    check(MPI_Iallgatherv(MPI_IN_PLACE, 0, MPI_BYTE, array_, chunk.sizes.data(),
                          chunk.offsets.data(), MPI_BYTE, MPI_COMM_WORLD, &request));
  }
}

void Allgather::run() {
  if (chunks_.front().others.empty()) return;
  const auto deliver = [](const Chunk& chunk) {
    for (const Parcel& part : chunk.others) part.start_delivery();
  };
  for (Chunk& chunk : chunks_) chunk.own.start_filling();
  for (std::size_t index = 0; index < chunks_.size(); ++index) {
    chunks_[index].own.wait_until_filled();
    start(chunks_[index], requests_.handles[index]);
    if (mode_ == Mode::blocking) deliver(chunks_[index]);
  }
  for (std::size_t index = 0; mode_ != Mode::blocking && index < chunks_.size(); ++index) {
    check(MPI_Wait(&requests_.handles[index], MPI_STATUS_IGNORE));
    deliver(chunks_[index]);
  }
  for (const Chunk& chunk : chunks_) {
    for (const Parcel& part : chunk.others) part.wait_until_delivered();
  }
}

void Allgather::count(scenarios::Counts& counts) const {
  for (const Chunk& chunk : chunks_) {
    const long other_ranks = std::ssize(chunk.sizes) - 1;
    counts.messages += other_ranks;
    counts.message_bytes += other_ranks * chunk.own.bytes;
  }
}

}  // namespace orrery::real::mpi
