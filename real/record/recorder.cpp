#include "real/record/recorder.hpp"

#include <algorithm>

#include "support/cpus.hpp"

namespace orrery::recorder {
namespace {

recording::Header header_of(const std::string& run, const Abi& abi) {
  recording::Header header{run,         rank_in(abi.world), size_of(abi.world),
                           abi.library, library_version(),  kernel_identity()};
  for (const Cpu& cpu : usable_cpus()) header.cpus.push_back(cpu.number);
  return header;
}

}  // namespace

Recorder::Recorder(const std::string& folder, const std::string& run, const Abi& mpi_abi)
    : abi(mpi_abi),
      files(folder, rank_in(abi.world)),
      writer(header_of(run, abi), [this](std::string_view bytes) { files.append(bytes); }) {
  communicator(abi.world);
  stopwatch.leave(Stopwatch::Outcome::done);
  stopwatch.take();
}

const std::shared_ptr<const Communicator>& Recorder::communicator(Word handle) {
  std::shared_ptr<const Communicator>& known = communicators_[abi.handle(handle)];
  if (known) return known;
  Communicator made{.is_inter = is_intercommunicator(handle)};
  std::vector<int> members = made.peers = members_of(handle, abi, made.is_inter);
  if (made.is_inter) {
    std::ranges::copy(members_of(handle, abi, false), std::back_inserter(members));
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

void Recorder::count(recording::Tally::Kind kind, const char* function, std::int64_t nanoseconds) {
  recording::Tally& tally = tallies_[{kind, function}];
  if (tally.calls == 0) tally = {kind, function};
  ++tally.calls;
  tally.nanoseconds += nanoseconds;
}

void Recorder::write_tallies() {
  for (const auto& [key, tally] : tallies_) writer.add_tally(tally);
}

}  // namespace orrery::recorder
