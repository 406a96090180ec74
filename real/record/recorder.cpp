#include "real/record/recorder.hpp"

#include <algorithm>
#include <numeric>

#include "support/cpus.hpp"

namespace orrery::recorder {
namespace {

recording::Header with_machine(recording::Header header) {
  header.machine = kernel_identity();
  for (const Cpu& cpu : usable_cpus()) header.cpus.push_back(cpu.number);
  return header;
}

}  // namespace

Recorder::Recorder(const std::string& folder, const recording::Header& header, const Abi& mpi_abi,
                   std::vector<Opening> first)
    : abi(mpi_abi),
      openings(std::move(first)),
      files(folder, header.rank),
      writer(with_machine(header), [this](std::string_view bytes) { files.append(bytes); }) {
  // Calls without a communicator name this one.
  std::vector<int> all(header.ranks);
  std::iota(all.begin(), all.end(), 0);
  writer.add_communicator(all);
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
