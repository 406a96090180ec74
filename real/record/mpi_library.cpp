#include "real/record/mpi_library.hpp"

#include <dlfcn.h>
#include <link.h>

#include <bit>
#include <cstring>
#include <numeric>
#include <stdexcept>
#include <tuple>

namespace orrery::recorder {
namespace {

static_assert(std::endian::native == std::endian::little && sizeof(Word) == 8);

/// RTLD_NEXT would miss a library that an interpreter loaded for one module alone.
void* library_with(const char* function) {
  std::vector<std::string> names;
  ::dl_iterate_phdr(
      [](dl_phdr_info* loaded, std::size_t, void* list) {
        static_cast<std::vector<std::string>*>(list)->emplace_back(loaded->dlpi_name);
        return 0;
      },
      &names);
  Dl_info own{};
  if (::dladdr(reinterpret_cast<void*>(&library_with), &own) == 0) return nullptr;
  for (const std::string& name : names) {
    if (name.empty() || name == own.dli_fname) continue;
    void* library = ::dlopen(name.c_str(), RTLD_LAZY | RTLD_NOLOAD);
    if (library == nullptr) continue;
    if (::dlsym(library, function) != nullptr) return library;
    ::dlclose(library);
  }
  return nullptr;
}

template <class Value>
Word word_of(Value value) {
  if constexpr (std::is_pointer_v<Value>) {
    return reinterpret_cast<Word>(value);
  } else {
    return static_cast<Word>(value);
  }
}

class Query {
 public:
  explicit Query(const char* name) : name_(name), function_(real_function(name)) {}

  template <class... Values>
  void operator()(Values... values) const {
    if (function_ == nullptr || call_function(function_, {word_of(values)...}) != 0)
      throw std::runtime_error(std::string(name_) + " failed");
  }

  /// Calls a function whose last argument is an output, and returns that.
  template <class Answer = int, class... Values>
  Answer answer(Values... values) const {
    Answer given{};
    (*this)(values..., &given);
    return given;
  }

 private:
  const char* name_;
  void* function_;
};

bool has_standard_abi() {
  if (real_function("PMPI_Abi_get_version") == nullptr) return false;
  int major = 0;
  Query("PMPI_Abi_get_version").answer(&major);
  return major == 1;
}

}  // namespace

void* real_function(const char* name) {
  static void* const library = library_with("MPI_Init");
  return library == nullptr ? nullptr : ::dlsym(library, name);
}

void* loaded_function(const char* name) {
  if (void* next = ::dlsym(RTLD_NEXT, name)) return next;
  void* library = library_with(name);
  return library == nullptr ? nullptr : ::dlsym(library, name);
}

int call_function(void* function, const Arguments& arguments) {
  return std::apply(
      [&](auto... words) {
        return reinterpret_cast<int (*)(decltype(words)...)>(function)(words...);
      },
      arguments);
}

Word Abi::handle_in(Word array, long index) const {
  return handle_bytes == sizeof(Word) ? pointer_of<Word>(array)[index]
                                      : pointer_of<std::uint32_t>(array)[index];
}

Envelope Abi::envelope_in(Word status) const {
  Envelope envelope{};
  std::memcpy(&envelope, pointer_of<char>(status) + source_offset_bytes, sizeof envelope);
  return envelope;
}

// Both families have kept their values through all their releases of MPI 3 to 5.
std::optional<Abi> abi_in_use() {
  if (has_standard_abi()) {
    return Abi{.library = library_version().starts_with("Open MPI") ? "openmpi" : "mpich",
               .handle_bytes = 8,
               .status_bytes = 32,
               .source_offset_bytes = 0,
               .no_process = -3,
               .ignored_status = 0,
               .in_place = 1,
               .cartesian = 211,
               .graph = 212,
               .world = 0x101,
               .self = 0x102,
               .no_communicator = 0x100,
               .no_request = 0x180};
  }
  if (real_function("ompi_mpi_comm_world") != nullptr) {
    // Open MPI's C handles are addresses, which the program may relocate; Fortran's are fixed.
    const auto from_fortran = [](const char* conversion, int handle) {
      return reinterpret_cast<Word (*)(int)>(real_function(conversion))(handle);
    };
    return Abi{.library = "openmpi",
               .handle_bytes = 8,
               .status_bytes = 24,
               .source_offset_bytes = 0,
               .no_process = -2,
               .ignored_status = 0,
               .in_place = 1,
               .cartesian = 1,
               .graph = 2,
               .world = from_fortran("PMPI_Comm_f2c", 0),
               .self = from_fortran("PMPI_Comm_f2c", 1),
               .no_communicator = from_fortran("PMPI_Comm_f2c", 2),
               .no_request = from_fortran("PMPI_Request_f2c", 0)};
  }
  if (real_function("MPIR_Dup_fn") == nullptr) return std::nullopt;
  return Abi{.library = "mpich",
             .handle_bytes = 4,
             .status_bytes = 20,
             .source_offset_bytes = 8,
             .no_process = -1,
             .ignored_status = 1,
             .in_place = ~Word{0},
             .cartesian = 2,
             .graph = 1,
             .world = 0x44000000,
             .self = 0x44000001,
             .no_communicator = 0x04000000,
             .no_request = 0x2c000000};
}

Group::Group(const Opening& opening, const Abi& abi)
    : handle_(
          opening.session
              ? Query("PMPI_Group_from_session_pset").answer<Word>(*opening.session, "mpi://WORLD")
              : Query("PMPI_Comm_group").answer<Word>(abi.world)) {}

Group::Group(Word communicator, bool remote)
    : handle_(
          Query(remote ? "PMPI_Comm_remote_group" : "PMPI_Comm_group").answer<Word>(communicator)) {
}

// Nothing could be done about a failure here.
Group::~Group() {
  std::ignore = call_function(real_function("PMPI_Group_free"), {word_of(&handle_)});
}

int Group::size() const { return Query("PMPI_Group_size").answer(handle_); }

int Group::own_rank() const { return Query("PMPI_Group_rank").answer(handle_); }

std::vector<int> Group::ranks_of(Word group) const {
  std::vector<int> theirs(Query("PMPI_Group_size").answer(group));
  std::iota(theirs.begin(), theirs.end(), 0);
  std::vector<int> own(theirs.size());
  const Query translate("PMPI_Group_translate_ranks");
  if (!own.empty()) translate(group, theirs.size(), theirs.data(), handle_, own.data());
  return own;
}

// MPI_Finalize starts by deleting the attributes of MPI_COMM_SELF, the oldest last.
void call_when_finalising(int (*function)(), const Abi& abi) {
  const auto never_copy =
      +[](Word, Word, Word, Word, Word, int* is_copied) { return *is_copied = 0; };
  int key = 0;
  const Query create_key("PMPI_Comm_create_keyval");
  create_key(never_copy, function, &key, 0);
  const Query attach("PMPI_Comm_set_attr");
  attach(abi.self, key, 0);
}

std::string library_version() {
  constexpr std::size_t longest_of_any_library = 8192;
  std::string version(longest_of_any_library, '\0');
  Query("PMPI_Get_library_version").answer(version.data());
  std::erase(version, '\t');
  return version.substr(0, std::strcspn(version.c_str(), ",\n"));
}

std::int64_t bytes_of(Word datatype) {
  static const Query size("PMPI_Type_size_x");
  return size.answer<std::int64_t>(datatype);
}

bool is_intercommunicator(Word communicator) {
  return Query("PMPI_Comm_test_inter").answer(communicator) != 0;
}

bool was_cancelled(Word status) { return Query("PMPI_Test_cancelled").answer(status) != 0; }

std::vector<int> neighbours_in(Word communicator, const Abi& abi) {
  const int topology = Query("PMPI_Topo_test").answer(communicator);
  std::vector<int> neighbours;
  if (topology == abi.cartesian) {
    neighbours.resize(2L * Query("PMPI_Cartdim_get").answer(communicator));
    const Query shift("PMPI_Cart_shift");
    for (std::size_t first = 0; first < neighbours.size(); first += 2)
      shift(communicator, first / 2, 1, &neighbours[first], &neighbours[first + 1]);
  } else if (topology == abi.graph) {
    const int rank = Query("PMPI_Comm_rank").answer(communicator);
    neighbours.resize(Query("PMPI_Graph_neighbors_count").answer(communicator, rank));
    const Query list("PMPI_Graph_neighbors");
    list(communicator, rank, neighbours.size(), neighbours.data());
  } else {
    int sources = 0;
    int targets = 0;
    Query("PMPI_Dist_graph_neighbors_count").answer(communicator, &sources, &targets);
    // MPI may refuse a null pointer even for an empty array, so each gets an extra element.
    std::vector<int> unused(sources + targets + 1);
    neighbours.resize(targets + 1);
    const Query list("PMPI_Dist_graph_neighbors");
    list(communicator, sources, unused.data(), unused.data(), targets, neighbours.data(),
         unused.data());
    neighbours.pop_back();
  }
  return neighbours;
}

}  // namespace orrery::recorder
