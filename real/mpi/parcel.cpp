#include "real/mpi/parcel.hpp"

#include <mpi.h>
#ifdef OPEN_MPI
#include <mpi-ext.h>
#endif

#include <fmt/format.h>

#include "real/mpi/world.hpp"
#include "support/error.hpp"

namespace orrery::real::mpi {
namespace {

using scenarios::Direction;

bool mpi_reads_cuda_memory() {
#if defined(OMPI_HAVE_MPI_EXT_CUDA) || defined(MPIX_GPU_SUPPORT_CUDA)
  return MPIX_Query_cuda_support() == 1;
#else
  return false;
#endif
}

bool mpi_reads_hip_memory() {
#if defined(OMPI_HAVE_MPI_EXT_ROCM)
  return MPIX_Query_rocm_support() == 1;
#elif defined(MPIX_GPU_SUPPORT_HIP)
  int supported = 0;
  check(MPIX_GPU_query_support(MPIX_GPU_SUPPORT_HIP, &supported));
  return supported != 0;
#else
  return false;
#endif
}

bool mpi_reads(const Device& device) {
  if (device.readable_by_any_mpi()) return true;
  const std::string library = device.library();
  return (!library.starts_with("HIP") && mpi_reads_cuda_memory()) ||
         (!library.starts_with("CUDA") && mpi_reads_hip_memory());
}

}  // namespace

Parcel Parcel::part(scenarios::Range range) const {
  Parcel part{wire + range.first, range.size(), peers};
  for (const Mirror& mirror : mirrors) {
    const scenarios::Range common = mirror.part.clipped_to(range);
    if (common.size() == 0) continue;
    part.mirrors.push_back({mirror.device,
                            mirror.data + (common.first - mirror.part.first),
                            {common.first - range.first, common.end - range.first},
                            mirror.direction});
  }
  return part;
}

void Parcel::start_filling() {
  filled.clear();
  for (const Mirror& mirror : mirrors) {
    mirror.device->copy(wire + mirror.part.first, mirror.data, mirror.part.size(), mirror.direction,
                        Queue::transfer);
    filled.push_back(mirror.device->mark(Queue::transfer));
  }
}

void Parcel::wait_until_filled() {
  for (std::size_t index = 0; index < filled.size(); ++index) {
    mirrors[index].device->wait(filled[index]);
  }
  filled.clear();
}

void Parcel::start_delivery() const {
  for (const Mirror& mirror : mirrors) {
    mirror.device->copy(mirror.data, wire + mirror.part.first, mirror.part.size(), mirror.direction,
                        Queue::transfer);
  }
}

void Parcel::wait_until_delivered() const {
  for (const Mirror& mirror : mirrors) mirror.device->synchronize(Queue::transfer);
}

bool is_staged(const scenarios::Run& run, const Device& device) {
  if (device.shares_host_memory() || run.ranks() == 1) return false;
  if (run.transfer != scenarios::Transfer::direct) return true;
  if (!mpi_reads(device)) {
    throw InputError(fmt::format(
        "transfer=direct needs a GPU-aware MPI, and {} does not report support for {} memory; "
        "use transfer=staged or pipelined, or build Orrery with an MPI that does",
        library_version(), device.library()));
  }
  return false;
}

Mailbox::Mailbox(const scenarios::Run& run, Device& device, long bytes)
    : device_(&device),
      data_(device, Memory::device, bytes),
      pinned_(device, Memory::host, is_staged(run, device) ? bytes : 0) {}

Parcel Mailbox::to(int peer, long bytes) const { return parcel(peer, bytes, Direction::to_host); }

Parcel Mailbox::from(int peer, long bytes) const {
  return parcel(peer, bytes, Direction::to_device);
}

Parcel Mailbox::parcel(int peer, long bytes, Direction direction) const {
  if (pinned_.data() == nullptr) return {data(), bytes, {peer}};
  return {pinned_.data(), bytes, {peer}, {{device_, data(), {0, bytes}, direction}}};
}

}  // namespace orrery::real::mpi
