#include "scenarios/recording/reader.hpp"

#include <zlib.h>

#include <algorithm>
#include <bit>
#include <limits>

#include "scenarios/table/numbers.hpp"
#include "support/require.hpp"

namespace orrery::recording {
namespace {

constexpr std::int64_t max_index = std::numeric_limits<std::int32_t>::max();
constexpr std::int64_t max_call_bytes = std::int64_t{1} << 40;
/// About a year.
constexpr std::int64_t max_nanoseconds = std::int64_t{1} << 55;
constexpr std::int64_t max_clock_nanoseconds = std::int64_t{1} << 60;
constexpr std::size_t longest_number_bytes = 10;

bool can_be_queued(Operation operation) {
  return operation == Operation::send || operation == Operation::receive ||
         (is_collective(operation) && operation < Operation::scan);
}

}  // namespace

RankReader::RankReader(std::istream& file, std::string name) : file_(file), name_(std::move(name)) {
  std::array<char, 32> first{};
  file_.getline(first.data(), first.size());
  const std::string_view line(first.data());
  require(file_.gcount() > 0, "{} is empty; record the program again", name_);
  require(line.starts_with(magic) || (file_.eof() && magic.starts_with(line)),
          "{} is not a file that orrery record wrote; record the program again", name_);
  if (!file_.eof())
    at_line(name_, 1, [&] {
      scenarios::check_format("recording", line.substr(magic.size()), recording_format);
    });
  is_format_1_ = line.ends_with(" 1");
  require(read_block(), "{} is cut off before its header; copy it or record it again", name_);
  index(static_cast<int>(Record::header), static_cast<int>(Record::header));
  header_.run = text();
  header_.rank = index(0, max_index);
  header_.ranks = index(header_.rank + 1, max_index);
  require(header_.ranks <= max_recorded_ranks, "{} is of {} ranks, past the limit of {}; use fewer",
          name_, header_.ranks, max_recorded_ranks);
  header_.library = text();
  header_.version = text();
  header_.machine = text();
  header_.cpus.resize(index(0, std::ssize(records_)));
  for (long& cpu : header_.cpus) cpu = index(0, max_index);
}

void RankReader::require_sound(bool holds, std::string_view fault) const {
  require(holds, "{} is damaged: {}; copy it or record it again", name_, fault);
}

std::int64_t RankReader::size_in_file() {
  std::string bytes;
  for (char byte = 0; bytes.size() < longest_number_bytes && file_.get(byte);) {
    bytes += byte;
    if ((byte & 0x80) == 0) break;
  }
  if (!file_) return 0;
  std::string_view rest = bytes;
  return number_within(rest, 1, max_block_bytes);
}

bool RankReader::read_block() {
  if (file_.peek() == std::istream::traits_type::eof()) return false;
  uLongf plain_bytes = size_in_file();
  std::string packed(size_in_file(), '\0');
  file_.read(packed.data(), std::ssize(packed));
  require(file_.good(), "{} is cut off in the middle of a block; copy it or record it again",
          name_);
  block_.resize(plain_bytes);
  require_sound(
      ::uncompress(reinterpret_cast<Bytef*>(block_.data()), &plain_bytes,
                   reinterpret_cast<const Bytef*>(packed.data()), packed.size()) == Z_OK &&
          plain_bytes == block_.size(),
      "a block fails its checksum");
  std::string_view rest = block_;
  const std::size_t record_bytes = number_within(rest, 1, max_block_bytes);
  require_sound(record_bytes <= rest.size(), "a block is too short");
  records_ = rest.substr(0, record_bytes);
  times_ = rest.substr(record_bytes);
  return true;
}

std::int64_t RankReader::number(std::string_view& bytes) const {
  std::uint64_t value = 0;
  for (int shift = 0;; shift += 7) {
    if (bytes.empty() || shift >= 64) require_sound(false, "a number has no end");
    const auto byte = static_cast<unsigned char>(bytes.front());
    bytes.remove_prefix(1);
    value |= std::uint64_t{byte & 0x7fU} << shift;
    if (byte < 0x80) return std::bit_cast<std::int64_t>(value - 1);
  }
}

std::int64_t RankReader::number_within(std::string_view& bytes, std::int64_t lowest,
                                       std::int64_t highest) const {
  const std::int64_t value = number(bytes);
  if (value < lowest || value > highest) require_sound(false, "a number is out of range");
  return value;
}

std::int32_t RankReader::index(std::int64_t lowest, std::int64_t highest) {
  return static_cast<std::int32_t>(number_within(records_, lowest, highest));
}

std::string RankReader::text() {
  const std::size_t length = index(0, max_index);
  require_sound(length <= records_.size(), "a text has no end");
  std::string typed(records_.substr(0, length));
  records_.remove_prefix(length);
  // The text is printed, and goes into comments of other files, so keep it to printable ASCII.
  std::ranges::replace_if(typed, [](char letter) { return letter < ' ' || letter > '~'; }, '?');
  return typed;
}

Members RankReader::members() {
  Members read{std::vector<long>(index(1, header_.ranks))};
  for (long last = 0; long& rank : read.ranks)
    last = rank = last + index(-last, header_.ranks - 1 - last);
  std::vector<long> sorted = read.ranks;
  std::ranges::sort(sorted);
  require_sound(std::ranges::adjacent_find(sorted) == sorted.end() &&
                    std::ranges::binary_search(sorted, header_.rank),
                "a communicator lacks this rank, or has one twice");
  seats_.push_back(0);
  return read;
}

Membership RankReader::membership() {
  Membership read{std::bit_cast<std::uint64_t>(number(records_)), index(1, header_.ranks)};
  read.seat = index(0, read.seats - 1);
  read.library = text();
  seats_.push_back(read.seats);
  return read;
}

std::int64_t RankReader::changed(std::int64_t& last) {
  const std::int64_t twice = number_within(times_, 0, 2 * max_clock_nanoseconds);
  last += twice % 2 == 0 ? twice / 2 : -(twice / 2);
  require_sound(last >= 0 && last <= max_clock_nanoseconds, "a number is out of range");
  return last;
}

GpuCall RankReader::gpu_call() {
  GpuCall read{.stream = index(0, streams_ - 1), .blocks = index(0, 1) == 1};
  read.launch = changed(last_call_.launch);
  read.entered_nanoseconds = changed(last_call_.entered_nanoseconds);
  read.returned_nanoseconds = read.entered_nanoseconds + number_within(times_, 0, max_nanoseconds);
  return read;
}

GpuWork RankReader::gpu_work() {
  GpuWork read{.kind = static_cast<Work>(index(0, static_cast<int>(Work::between_gpus))),
               .site = index(0, sites_ - 1),
               .bytes = number_within(records_, 0, max_call_bytes),
               .blocks = index(0, 1) == 1};
  read.launch = changed(last_work_.launch);
  read.start_nanoseconds = changed(last_work_.start_nanoseconds);
  read.end_nanoseconds = read.start_nanoseconds + number_within(times_, 0, max_nanoseconds);
  return read;
}

TimedCall RankReader::call(Record record, const Aside& aside) {
  const GpuCall on_gpu = record == Record::gpu_call ? gpu_call() : GpuCall();
  const auto operation =
      static_cast<Operation>(index(0, static_cast<int>(Operation::synchronize_gpu)));
  const std::int32_t flags = index(0, 2 * static_cast<int>(Buffer::stream) + 1);
  TimedCall read{{.operation = operation,
                  .continues = flags % 2 == 1,
                  .site = index(0, sites_ - 1),
                  .communicator = index(0, std::ssize(seats_) - 1),
                  .peer = index(none, header_.ranks - 1),
                  .tag = index(none, max_index),
                  .request = index(none, max_index),
                  .bytes = number_within(records_, 0, max_call_bytes),
                  .buffer = static_cast<Buffer>(flags / 2)},
                 {},
                 {},
                 on_gpu};
  const bool is_queued = read.call.buffer == Buffer::stream;
  const std::int32_t seats = seats_[read.call.communicator];
  require_sound(record == (read.call.uses_stream() ? Record::gpu_call : Record::call) &&
                    (!read.call.uses_stream() || read.call.request == none) &&
                    is_queued == (seats > 0),
                "a call does not go with its stream or its communicator");
  require_sound(!is_queued || (can_be_queued(operation) && read.call.peer < seats),
                "a call in a stream is none of NCCL's");
  if (read.call.operation == Operation::exchange) {
    read.shares.resize(index(0, std::ssize(records_)));
    for (Share& share : read.shares)
      share = {index(0, header_.ranks - 1), number_within(records_, 0, max_call_bytes)};
  }
  if (!read.call.continues) {
    read.before = {number_within(times_, 0, max_nanoseconds),
                   number_within(times_, 0, max_nanoseconds),
                   number_within(times_, 0, max_nanoseconds), aside};
  }
  return read;
}

Tally RankReader::tally() {
  Tally read{static_cast<Tally::Kind>(index(0, Tally::elapsed)), text(),
             number_within(records_, 0, max_nanoseconds),
             number_within(records_, 0, max_nanoseconds)};
  // Format 1 has one kind for all unmodelled calls.
  if (is_format_1_ && read.function.starts_with("MPI_File_"))
    read.kind = Tally::unmodelled_otherwise;
  return read;
}

std::optional<RankReader::Entry> RankReader::next() {
  if (records_.empty() && !read_block()) return std::nullopt;
  const auto next_record = [&] {
    return static_cast<Record>(index(1, static_cast<int>(Record::gpu_work)));
  };
  switch (const Record record = next_record()) {
    case Record::site:
      ++sites_;
      return Site{std::bit_cast<std::uint64_t>(number(records_)), text(), text()};
    case Record::communicator:
      return members();
    case Record::membership:
      return membership();
    case Record::gpu:
      ++gpus_;
      return Gpu{text(), text()};
    case Record::stream:
      require(++streams_ <= max_streams_a_rank,
              "{} has more than the limit of {} streams; let the program reuse them", name_,
              max_streams_a_rank);
      return StreamKind{index(0, gpus_ - 1),
                        static_cast<StreamKind::Order>(index(0, StreamKind::nonblocking))};
    case Record::gpu_work:
      return gpu_work();
    case Record::tally:
      return tally();
    case Record::aside: {
      Aside aside;
      for (const auto field : aside_fields)
        aside.*field = number_within(times_, 0, max_nanoseconds);
      return call(next_record(), aside);
    }
    default:
      return call(record, {});
  }
}

}  // namespace orrery::recording
