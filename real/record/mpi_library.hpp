#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

// The recorder includes no mpi.h. Every argument of an MPI function is an integer or a pointer, so
// one library serves both families of MPI, and learns at MPI_Init which one the program has.

namespace orrery::recorder {

/// An argument, as it lies in its register or its slot on the stack.
using Word = std::uintptr_t;

/// As many as MPI's longest function has. Those past a function's own hold whatever lay there.
using Arguments = std::array<Word, 14>;

inline int int_of(Word word) { return static_cast<int>(word); }

template <class Value>
Value* pointer_of(Word word) {
  return reinterpret_cast<Value*>(word);
}

/// The program's own MPI function of that name, behind the recorder's. Null if it has none.
void* real_function(const char* name);

int call_function(void* function, const Arguments& arguments);

struct Envelope {
  int source;
  int tag;
};

/// Where the binary interfaces of Open MPI and of MPICH's family differ.
struct Abi {
  /// As in the run table.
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
  Word no_communicator;

  Word handle(Word word) const {
    return handle_bytes == sizeof word ? word : static_cast<std::uint32_t>(word);
  }
  Word handle_in(Word array, long index) const;
  Envelope envelope_in(Word status) const;
};

/// Once MPI is initialised. Nothing for a library of neither family.
std::optional<Abi> abi_in_use();

/// What the recorder asks MPI. Each throws if MPI returns an error.
std::string library_version();
int rank_in(Word communicator);
int size_of(Word communicator);
std::int64_t bytes_of(Word datatype);
bool is_intercommunicator(Word communicator);
bool was_cancelled(Word status);

/// As ranks of the world; negative for a process of another job.
std::vector<int> members_of(Word communicator, const Abi& abi, bool remote);

/// Those that a neighbourhood collective sends to, in its order.
std::vector<int> neighbours_in(Word communicator, const Abi& abi);

}  // namespace orrery::recorder
