#include "real/record/starpu/library.hpp"

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <ctime>
#include <stdexcept>

namespace orrery::recorder::starpu {
namespace {

template <class Value>
Value& field(Word address, std::size_t offset_bytes) {
  return *pointer_of<Value>(address + offset_bytes);
}

std::size_t aligned(std::size_t bytes) { return (bytes + 7) / 8 * 8; }

/// The offsets in bytes from which those of all fields follow.
struct Fields {
  /// In a task. Its `where`, `nbuffers`, `dyn_handles` and `handles` follow the codelet.
  std::size_t codelet;
  /// These three count from the end of the arrays, whose length is a choice of the build.
  std::size_t on_done;
  std::size_t on_taken;
  std::size_t tag;
  /// The bit of `use_tag`, in the word after the tag.
  unsigned first_flag;
  /// In a codelet with room for four implementations. Its modes follow.
  std::size_t buffer_count;
  /// 0 if on_done has no default there.
  std::size_t codelet_callback = 0;
  std::size_t most_buffers = 0;

  std::size_t handles() const { return codelet + 40; }
  std::size_t modes() const { return handles() + 16 * most_buffers; }
  std::size_t past_arrays(std::size_t offset) const {
    return aligned(modes() + 4 * most_buffers) + offset;
  }
  std::size_t past_tag(std::size_t offset) const { return past_arrays(tag + offset); }
};

/// The bytes that one of StarPU's functions sets in a new struct.
std::vector<unsigned char> initialised_by(const char* function) {
  constexpr unsigned char untouched = 0xA5;
  std::vector<unsigned char> bytes(1 << 20, untouched);
  const Real initialise(function);
  initialise({reinterpret_cast<Word>(bytes.data())});
  while (!bytes.empty() && bytes.back() == untouched) bytes.pop_back();
  return bytes;
}

Fields find_fields() {
  std::array<int, 3> version{};
  const auto part = [&](int index) { return reinterpret_cast<Word>(&version.at(index)); };
  Real("starpu_get_version")({part(0), part(1), part(2)});
  if (version < std::array{1, 3, 8} || version >= std::array{1, 4, 99})
    throw std::runtime_error(
        "its StarPU is not 1.3.8 or later, or 1.4; give its tasks.rec instead");
  Fields fields =
      version[1] == 3
          ? Fields{8, 24, 56, 72, 4, 256, initialised_by("starpu_codelet_init").size() - 16}
          : Fields{24, 40, 88, 120, 6, 280};
  // StarPU marks a new task with this number, which shows how long the arrays before it are.
  constexpr int magic = 42;
  const std::vector<unsigned char> task = initialised_by("starpu_task_init");
  for (fields.most_buffers = 1; fields.past_tag(48) <= task.size(); ++fields.most_buffers) {
    if (field<const int>(reinterpret_cast<Word>(task.data()), fields.past_tag(44)) == magic)
      return fields;
  }
  throw std::runtime_error("its StarPU's tasks have unknown fields; give its tasks.rec instead");
}

const Fields& fields() {
  static const Fields found = find_fields();
  return found;
}

}  // namespace

Word Real::operator()(const Words& words) const {
  if (function_ == nullptr) {
    std::fprintf(stderr, "orrery record: the program's StarPU has no %s\n", name_);
    return static_cast<Word>(-ENOSYS);
  }
  return std::apply(
      [&](auto... each) {
        return reinterpret_cast<Word (*)(decltype(each)...)>(function_)(each...);
      },
      words);
}

std::string mode_letters(int mode, bool is_ordered) {
  std::string letters;
  // These are StarPU's bits from the lowest on.
  for (int bit = 1; const char letter : {'R', 'W', 'S', 'X', 'C'}) {
    if ((mode & bit) != 0 && (letter != 'C' || !letters.empty())) letters += letter;
    bit *= 2;
  }
  constexpr int reduces_over_ranks = 1 << 7;
  if ((mode & reduces_over_ranks) != 0) letters = "RWC";
  return is_ordered || letters.empty() ? letters : letters + 'U';
}

Word TaskView::current() {
  static const Real get_current("starpu_task_get_current");
  return get_current();
}

Word TaskView::codelet() const { return field<Word>(address_, fields().codelet); }

std::string TaskView::name() const {
  static const Real get_model_name("starpu_task_get_model_name");
  const char* own = field<const char*>(address_, 0);
  const char* shared = pointer_of<const char>(get_model_name({address_}));
  std::string name = own != nullptr ? own : "";
  // The reader knows the tasks that end a reduction by their own names.
  if (shared != nullptr && !name.starts_with("redux_task_")) name = shared;
  std::ranges::replace_if(name, [](unsigned char letter) { return letter <= ' '; }, '_');
  return name;
}

bool TaskView::is_internal() const {
  const char* own = field<const char*>(address_, 0);
  return field<unsigned>(address_, fields().past_tag(48)) != 0 ||
         (codelet() == 0 && own != nullptr &&
          (std::string_view(own).starts_with("_starpu") || std::string_view(own) == "ucontrol"));
}

bool TaskView::runs_nowhere() const {
  constexpr int nowhere = 1;
  return codelet() == 0 || field<int>(codelet(), 0) == nowhere ||
         field<int>(address_, fields().codelet + 8) == nowhere;
}

bool TaskView::flag(unsigned position) const {
  return (field<unsigned>(address_, fields().past_tag(8)) >> (fields().first_flag + position) &
          1) != 0;
}

bool TaskView::is_synchronous() const { return flag(2); }
bool TaskView::regenerates() const { return flag(6); }

std::optional<Word> TaskView::tag() const {
  return flag(0) ? std::optional(field<Word>(address_, fields().past_tag(0))) : std::nullopt;
}

int TaskView::priority() const { return field<int>(address_, fields().past_tag(36)); }

std::vector<Buffer> TaskView::buffers(bool is_ordered) const {
  static const Real is_consistent("starpu_data_get_sequential_consistency_flag");
  if (codelet() == 0) return {};
  const Fields& at = fields();
  const auto array_at = [](Word address, std::size_t dynamic, std::size_t fixed) {
    return field<Word>(address, dynamic) != 0 ? field<Word>(address, dynamic) : address + fixed;
  };
  const Word handles = array_at(address_, at.codelet + 16, at.handles());
  const int stated = field<int>(codelet(), at.buffer_count);
  const int count = stated == -1 ? field<int>(address_, at.codelet + 12) : stated;
  const bool is_inline = handles == address_ + at.handles();
  if (count < 0 || (is_inline && count > static_cast<int>(at.most_buffers)) ||
      (stated == 0 && field<Word>(handles, 0) != 0)) {
    throw std::runtime_error(
        "a task's handles do not match its codelet's nbuffers; if StarPU was configured with "
        "--enable-maximplementations, give its tasks.rec instead");
  }
  const Word modes = stated == -1 || field<Word>(address_, at.codelet + 32) != 0
                         ? array_at(address_, at.codelet + 32, at.modes())
                         : array_at(codelet(), aligned(at.buffer_count + 4 + 4 * at.most_buffers),
                                    at.buffer_count + 4);
  const auto* ordered = field<const unsigned char*>(address_, at.past_arrays(0));
  std::vector<Buffer> all;
  for (std::size_t i = 0; i < static_cast<std::size_t>(count); ++i) {
    const Word handle = field<Word>(handles, 8 * i);
    if (handle == 0) continue;
    all.push_back(
        {handle, mode_letters(field<int>(modes, 4 * i),
                              is_ordered && flag(1) && int_of(is_consistent({handle})) != 0 &&
                                  (ordered == nullptr || ordered[i] != 0))});
  }
  return all;
}

TaskView::Callback& TaskView::on_taken() const {
  return field<Callback>(address_, fields().past_arrays(fields().on_taken));
}

TaskView::Callback& TaskView::on_done() const {
  return field<Callback>(address_, fields().past_arrays(fields().on_done));
}

TaskView::Callback TaskView::default_on_done() const {
  return fields().codelet_callback == 0 ? nullptr
                                        : field<Callback>(codelet(), fields().codelet_callback);
}

std::optional<double> TaskView::profiled_seconds() const {
  const auto* times = field<const timespec*>(address_, fields().past_tag(80));
  if (times == nullptr) return std::nullopt;
  const timespec& start = times[7];
  const timespec& end = times[8];
  const double seconds = static_cast<double>(end.tv_sec - start.tv_sec) +
                         1e-9 * static_cast<double>(end.tv_nsec - start.tv_nsec);
  return seconds > 0 ? std::optional(seconds) : std::nullopt;
}

}  // namespace orrery::recorder::starpu
