#pragma once

#include <unordered_map>

#include "real/record/starpu/library.hpp"
#include "scenarios/tasks/trace.hpp"

namespace orrery::recorder::starpu {

using tasks::absent;
using tasks::Index;

/// One record of a tasks file.
struct Note {
  const char* kind = "Task";
  /// Empty for a task that runs no function.
  std::string name{};
  std::optional<double> seconds{};
  /// Further lines, as they are written.
  std::string more{};
  std::vector<std::pair<Index, std::string>> operands{};
  std::vector<Index> after{};
  tasks::Entry::Barrier waits_for = tasks::Entry::nothing;
};

/// What a process has submitted and waited for. It is kept in memory until StarPU shuts down.
class Journal {
 public:
  /// Leaves a file that says that the process has begun.
  Journal(const std::string& folder, std::string run);

  Index add(Note note);
  Note& operator[](Index index) { return notes_[index]; }
  Index last() const { return static_cast<Index>(notes_.size()) - 1; }

  void add_operand(Note& note, const Buffer& buffer);
  bool knows(Word handle) const { return handles_.contains(handle); }
  /// Its address may then become another's.
  void forget(Word handle);
  /// A part without coordinates of its own gets those of the whole, and its position.
  void note_part(Word whole, Word part, int position);

  /// A task or a tag may be named before it is submitted. A ticket stands for its note until then.
  struct Ticket {
    Index note = absent;
    std::vector<Index> after{};
  };
  Index new_ticket();
  Ticket& ticket(Index number) { return tickets_[number]; }

  /// Replaces the file.
  void write();

  long rank = 0;
  long ranks = 1;
  bool uses_starpu_mpi = false;
  double last_task_end_seconds = 0;
  std::string refusal;

 private:
  std::string head() const;
  void replace_file(const std::string& text) const;

  std::string path_;
  std::string run_;
  std::string workers_;
  double first_seconds_ = 0;
  std::vector<Note> notes_;
  std::vector<Ticket> tickets_;
  std::string data_records_;
  Index data_count_ = 0;
  std::unordered_map<Word, Index> handles_;
  std::unordered_map<Word, std::string> part_coordinates_;
};

}  // namespace orrery::recorder::starpu
