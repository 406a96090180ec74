#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

// The recorder includes no mpi.h. Every argument of an MPI function is an integer or a pointer, so
// one library serves Open MPI's ABI, MPICH's and the standard one, and detects which at MPI_Init.

namespace orrery::recorder {

/// An argument, as the raw contents of its register or stack slot.
using Word = std::uintptr_t;

/// Room for the longest MPI argument list. Words past a function's own arguments are garbage.
using Arguments = std::array<Word, 14>;

inline int int_of(Word word) { return static_cast<int>(word); }

template <class Value>
Value* pointer_of(Word word) {
  return reinterpret_cast<Value*>(word);
}

/// The function of that name in the program's MPI, not the recorder's wrapper; null if absent.
void* real_function(const char* name);

/// The same for a function of any other library.
void* loaded_function(const char* name);

/// Whether a symbol is MPI's, with or without the P of the profiling interface.
inline bool is_of_mpi(std::string_view symbol) {
  return symbol.starts_with("MPI") || symbol.starts_with("PMPI");
}

int call_function(void* function, const Arguments& arguments);

struct Envelope {
  int source;
  int tag;
};

/// Where the binary interfaces differ.
struct Abi {
  /// The library's name in the run table.
  const char* library;
  std::size_t handle_bytes;
  std::size_t status_bytes;
  std::size_t source_offset_bytes;
  int no_process;
  Word ignored_status;
  Word in_place;
  int cartesian;
  int graph;
  Word world;
  Word self;
  Word no_communicator;
  Word no_request;

  Word handle(Word word) const {
    return handle_bytes == sizeof word ? word : static_cast<std::uint32_t>(word);
  }
  Word handle_in(Word array, long index) const;
  Envelope envelope_in(Word status) const;
};

/// Call this once MPI is initialised. Returns nullopt for a library that has none of them.
std::optional<Abi> abi_in_use();

/// The program's MPI_Init, or one of its sessions.
struct Opening {
  std::optional<Word> session{};
  bool operator==(const Opening&) const = default;
};

/// A group that the recorder asked MPI for. A session cannot end while one of its groups lives.
class Group {
 public:
  /// All processes of the job.
  Group(const Opening& opening, const Abi& abi);
  Group(Word communicator, bool remote);
  ~Group();
  Group(const Group&) = delete;
  Group& operator=(const Group&) = delete;

  Word handle() const { return handle_; }
  int size() const;
  int own_rank() const;

  /// The ranks in this group of another one's members; negative for those that it lacks.
  std::vector<int> ranks_of(Word group) const;

 private:
  Word handle_;
};

/// Has MPI_Finalize call that function after the program's own callbacks, which may still call MPI.
void call_when_finalising(int (*function)(), const Abi& abi);

/// The recorder's own queries to MPI. Each throws if MPI returns an error.
std::string library_version();
std::int64_t bytes_of(Word datatype);
bool is_intercommunicator(Word communicator);
bool was_cancelled(Word status);

/// The ranks that a neighbourhood collective sends to, in its order.
std::vector<int> neighbours_in(Word communicator, const Abi& abi);

}  // namespace orrery::recorder
