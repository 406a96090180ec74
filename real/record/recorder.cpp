#include "real/record/recorder.hpp"

#include <algorithm>

#include "support/cpus.hpp"

namespace orrery::recorder {
namespace {

recording::Header header_of(const std::string& run, const Abi& abi, const Opening& opening) {
  const Group all(opening, abi);
  recording::Header header{run,         all.own_rank(),    all.size(),
                           abi.library, library_version(), kernel_identity()};
  for (const Cpu& cpu : usable_cpus()) header.cpus.push_back(cpu.number);
  return header;
}

}  // namespace

Recorder::Recorder(const std::string& folder, const std::string& run, const Abi& mpi_abi,
                   const Opening& first)
    : abi(mpi_abi),
      openings{first},
      files(folder, Group(first, abi).own_rank()),
      writer(header_of(run, abi, first), [this](std::string_view bytes) { files.append(bytes); }) {
  // Calls without a communicator name this one.
  const Group all(first, abi);
  writer.add_communicator(all.ranks_of(all.handle()));
}

const std::shared_ptr<const Communicator>& Recorder::communicator(Word handle) {
  std::shared_ptr<const Communicator>& known = communicators_[abi.handle(handle)];
  if (known) return known;
  Communicator made{.is_inter = is_intercommunicator(handle)};
  const Group all(openings.back(), abi);
  std::vector<int> members = made.peers = all.ranks_of(Group(handle, made.is_inter).handle());
  if (made.is_inter) {
    std::ranges::copy(all.ranks_of(Group(handle, false).handle()), std::back_inserter(members));
    std::ranges::sort(members);
  }
  made.is_foreign = std::ranges::min(members) < 0;
  if (!made.is_foreign) made.index = writer.add_communicator(members);
  return known = std::make_shared<const Communicator>(std::move(made));
}

std::int32_t Recorder::take_request_number() {
  if (free_numbers_.empty()) return request_numbers_++;
  const std::int32_t number = free_numbers_.top();
  free_numbers_.pop();
  return number;
}

}  // namespace orrery::recorder
