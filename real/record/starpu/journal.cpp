#include "real/record/starpu/journal.hpp"

#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <system_error>
#include <utility>

#include "real/record/starpu/moment.hpp"
#include "scenarios/tasks/format.hpp"

namespace orrery::recorder::starpu {
namespace {

std::string line(const char* key, const std::string& value) {
  return value.empty() ? "" : key + (": " + value) + '\n';
}

/// The program may have set a locale with a decimal comma.
std::string seconds_line(double seconds) {
  std::array<char, 32> text{};
  return line(
      "Seconds",
      {text.data(), std::to_chars(text.begin(), text.end(), static_cast<float>(seconds)).ptr});
}

void append_word(std::string& words, const std::string& word) {
  words += words.empty() ? word : ' ' + word;
}

std::string host_name() {
  std::array<char, 256> name{};
  return ::gethostname(name.data(), name.size() - 1) == 0 ? name.data() : "host";
}

std::string workers_lines() {
  const int all = int_of(Real("starpu_worker_get_count")());
  const int cores = int_of(Real("starpu_cpu_worker_get_count")());
  const char* scheduler = std::getenv("STARPU_SCHED");
  const std::string_view name = scheduler != nullptr ? scheduler : "";
  return line("Cores", std::to_string(cores)) + line("Gpus", std::to_string(all - cores)) +
         line("Scheduler", std::string(name.substr(0, name.find('\n'))));
}

}  // namespace

Journal::Journal(const std::string& folder, std::string run)
    : path_(folder + '/' + host_name() + '-' + std::to_string(::getpid()) + tasks::tasks_extension),
      run_(std::move(run)),
      workers_(workers_lines()) {
  replace_file(head());
}

Index Journal::add(Note note) {
  if (std::ssize(notes_) == tasks::max_entries) {
    throw std::runtime_error("it has more than the limit of " + std::to_string(tasks::max_entries) +
                             " tasks, waits and transfers; record a shorter run");
  }
  if (notes_.empty()) first_seconds_ = Moment::wall_now_seconds();
  std::erase(note.after, absent);
  notes_.push_back(std::move(note));
  return last();
}

void Journal::add_operand(Note& note, const Buffer& buffer) {
  static const Real get_size("starpu_data_get_size");
  static const Real get_coordinates("starpu_data_get_coordinates_array");
  if (buffer.mode.empty()) return;
  const auto [known, is_new] = handles_.try_emplace(buffer.handle, data_count_);
  note.operands.emplace_back(known->second, buffer.mode);
  if (!is_new) return;
  ++data_count_;
  std::array<int, 5> given{};
  const auto count = static_cast<unsigned>(
      get_coordinates({buffer.handle, given.size(), reinterpret_cast<Word>(given.data())}));
  std::string coordinates;
  for (unsigned axis = 0; axis < count; ++axis)
    append_word(coordinates, std::to_string(given.at(axis)));
  if (const auto part = part_coordinates_.find(buffer.handle);
      count == 0 && part != part_coordinates_.end())
    coordinates = part->second;
  data_records_ += "\nControl: Data\n" + line("Size", std::to_string(get_size({buffer.handle}))) +
                   line("Coordinates", coordinates);
}

void Journal::forget(Word handle) {
  handles_.erase(handle);
  part_coordinates_.erase(handle);
}

void Journal::note_part(Word whole, Word part, int position) {
  std::string coordinates = part_coordinates_[whole];
  append_word(coordinates, std::to_string(position));
  part_coordinates_[part] = coordinates;
}

Index Journal::new_ticket() {
  tickets_.emplace_back();
  return static_cast<Index>(tickets_.size()) - 1;
}

std::string Journal::head() const {
  return line("Format", std::to_string(tasks::tasks_format)) + line("Run", run_);
}

void Journal::write() {
  // The graph would lack the messages of ranks that call MPI themselves, so their calls stand.
  if (ranks > 1 && !uses_starpu_mpi) {
    std::filesystem::remove(path_);
    return;
  }
  if (!refusal.empty()) notes_.clear();
  for (Ticket& own : tickets_) {
    if (own.note == absent || notes_.empty()) continue;
    for (const Index other : std::exchange(own.after, {})) {
      if (tickets_[other].note != absent) notes_[own.note].after.push_back(tickets_[other].note);
    }
  }
  std::string text = head() + line("Refusal", refusal) + line("Rank", std::to_string(rank)) +
                     line("Ranks", std::to_string(ranks)) + workers_ +
                     line("Entries", std::to_string(notes_.size())) +
                     seconds_line(std::max(last_task_end_seconds - first_seconds_, 0.0)) +
                     data_records_;
  for (const Note& note : notes_) {
    std::string handles;
    std::string modes;
    std::string after;
    for (const auto& [datum, mode] : note.operands) {
      append_word(handles, std::to_string(datum));
      append_word(modes, mode);
    }
    for (const Index other : note.after) append_word(after, std::to_string(other));
    text += '\n' + line("Control", note.kind) + line("Name", note.name) +
            (note.seconds ? seconds_line(*note.seconds) : "") + line("Handles", handles) +
            line("Modes", modes) + line("DependsOn", after) +
            line("WaitsFor", note.waits_for == 0 ? "" : std::to_string(note.waits_for)) + note.more;
  }
  replace_file(text + "\nControl: End\n");
}

void Journal::replace_file(const std::string& text) const {
  std::ofstream file(path_, std::ios::binary);
  file << text;
  file.close();
  if (!file) throw std::system_error(errno, std::generic_category(), "cannot write " + path_);
}

}  // namespace orrery::recorder::starpu
