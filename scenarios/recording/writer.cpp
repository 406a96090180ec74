#include "scenarios/recording/writer.hpp"

#include <zlib.h>

#include <bit>
#include <stdexcept>
#include <utility>

namespace orrery::recording {
namespace {

constexpr std::size_t block_bytes = std::size_t{128} << 10;

/// Writes the number plus one (so that `none` is short) as a varint: 7 bits a byte, lowest first.
void append_number(std::string& bytes, std::int64_t number) {
  std::uint64_t rest = static_cast<std::uint64_t>(number) + 1;
  for (; rest >= 0x80; rest >>= 7) bytes += static_cast<char>(rest | 0x80);
  bytes += static_cast<char>(rest);
}

}  // namespace

std::string first_line() { return std::string(magic) + std::to_string(recording_format) + '\n'; }

std::string packed_block(std::string_view plain) {
  uLongf packed_bytes = ::compressBound(plain.size());
  std::string packed(packed_bytes, '\0');
  if (::compress2(reinterpret_cast<Bytef*>(packed.data()), &packed_bytes,
                  reinterpret_cast<const Bytef*>(plain.data()), plain.size(), Z_BEST_SPEED) != Z_OK)
    throw std::runtime_error("cannot compress the calls");
  std::string block;
  append_number(block, std::ssize(plain));
  append_number(block, static_cast<std::int64_t>(packed_bytes));
  return block.append(packed, 0, packed_bytes);
}

RankWriter::RankWriter(const Header& header, Sink sink) : sink_(std::move(sink)) {
  sink_(first_line());
  put(static_cast<int>(Record::header));
  put(header.run);
  put(header.rank);
  put(header.ranks);
  put(header.library);
  put(header.version);
  put(header.machine);
  put(std::ssize(header.cpus));
  for (const long cpu : header.cpus) put(cpu);
  flush();
}

void RankWriter::put(std::int64_t number) { append_number(records_, number); }

void RankWriter::put(std::string_view text) {
  put(std::ssize(text));
  records_ += text;
}

std::int32_t RankWriter::add_site(const Site& site) {
  put(static_cast<int>(Record::site));
  put(std::bit_cast<std::int64_t>(site.hash));
  put(site.function);
  put(site.caller);
  return sites_++;
}

std::int32_t RankWriter::add_communicator(std::span<const int> members) {
  put(static_cast<int>(Record::communicator));
  put(std::ssize(members));
  for (int last = 0; const int member : members) put(member - std::exchange(last, member));
  return communicators_++;
}

std::int32_t RankWriter::add_communicator(const Membership& membership) {
  put(static_cast<int>(Record::membership));
  put(std::bit_cast<std::int64_t>(membership.communicator));
  put(membership.seats);
  put(membership.seat);
  put(membership.library);
  return communicators_++;
}

std::int32_t RankWriter::add_gpu(const Gpu& gpu) {
  put(static_cast<int>(Record::gpu));
  put(gpu.name);
  put(gpu.address);
  return gpus_++;
}

std::int32_t RankWriter::add_stream(const StreamKind& stream) {
  put(static_cast<int>(Record::stream));
  put(stream.gpu);
  put(stream.order);
  return streams_++;
}

// Twice the change, and one more than that for a decrease.
void RankWriter::put_change(std::int64_t number, std::int64_t& last) {
  const std::int64_t change = number - std::exchange(last, number);
  append_number(times_, change < 0 ? 1 - 2 * change : 2 * change);
}

void RankWriter::add_work(const GpuWork& work) {
  put(static_cast<int>(Record::gpu_work));
  put(static_cast<int>(work.kind));
  put(work.site);
  put(work.bytes);
  put(work.blocks ? 1 : 0);
  put_change(work.launch, last_work_.launch);
  put_change(work.start_nanoseconds, last_work_.start_nanoseconds);
  append_number(times_, work.end_nanoseconds - work.start_nanoseconds);
  if (records_.size() >= block_bytes) flush();
}

void RankWriter::put_aside(const Aside& aside) {
  if (aside == Aside()) return;
  put(static_cast<int>(Record::aside));
  for (const auto field : aside_fields) append_number(times_, aside.*field);
}

void RankWriter::add_call(const Call& call, const Interval& before, std::span<const Share> shares) {
  put_aside(before.aside);
  put(static_cast<int>(Record::call));
  put_call(call, before, shares);
}

void RankWriter::add_call(const Call& call, const Interval& before, const GpuCall& on_gpu) {
  put_aside(before.aside);
  put(static_cast<int>(Record::gpu_call));
  put(on_gpu.stream);
  put(on_gpu.blocks ? 1 : 0);
  put_change(on_gpu.launch, last_call_.launch);
  put_change(on_gpu.entered_nanoseconds, last_call_.entered_nanoseconds);
  append_number(times_, on_gpu.returned_nanoseconds - on_gpu.entered_nanoseconds);
  put_call(call, before, {});
}

void RankWriter::put_call(const Call& call, const Interval& before, std::span<const Share> shares) {
  ++calls_;
  put(static_cast<int>(call.operation));
  put(2 * static_cast<int>(call.buffer) + (call.continues ? 1 : 0));
  for (const std::int32_t number :
       {call.site, call.communicator, call.peer, call.tag, call.request})
    put(number);
  put(call.bytes);
  if (call.operation == Operation::exchange) {
    put(std::ssize(shares));
    for (const Share& share : shares) {
      put(share.peer);
      put(share.bytes);
    }
  }
  if (!call.continues) {
    for (const std::int64_t nanoseconds :
         {before.in_mpi_nanoseconds, before.wall_nanoseconds, before.thread_nanoseconds})
      append_number(times_, nanoseconds);
  }
  if (records_.size() >= block_bytes || call.operation == Operation::finalize) flush();
}

void RankWriter::add_tally(const Tally& tally) {
  put(static_cast<int>(Record::tally));
  put(tally.kind);
  put(tally.function);
  put(tally.calls);
  put(tally.nanoseconds);
}

void RankWriter::flush() {
  if (records_.empty()) return;
  std::string plain;
  append_number(plain, std::ssize(records_));
  sink_(packed_block(plain.append(records_).append(times_)));
  records_.clear();
  times_.clear();
}

}  // namespace orrery::recording
