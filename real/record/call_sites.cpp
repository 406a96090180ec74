#include "real/record/call_sites.hpp"

#include <cxxabi.h>
#include <dlfcn.h>
#include <link.h>
#include <unwind.h>

#include <algorithm>
#include <cstring>
#include <memory>
#include <sstream>

#include "support/random.hpp"

namespace orrery::recorder {
namespace {

constexpr std::size_t most_frames = 16;
/// Variable-length arrays can put a frame at ever new addresses, so the cache must be bounded.
constexpr std::size_t most_known_frames = 4096;
constexpr std::size_t most_stacks_a_frame = 64;

struct Frame {
  Word return_address;
  /// The caller's stack pointer at the call.
  const Word* stack;
};

/// The frames that called the wrapper, the innermost first.
std::vector<Frame> frames_above(const void* wrapper) {
  std::pair<const void*, std::vector<Frame>> walk(wrapper, {});
  _Unwind_Backtrace(
      [](_Unwind_Context* context, void* data) {
        auto& [lowest, frames] = *static_cast<decltype(walk)*>(data);
        const Frame frame{_Unwind_GetIP(context), pointer_of<const Word>(_Unwind_GetCFA(context))};
        if (frame.stack > lowest && frame.return_address != 0) frames.push_back(frame);
        return frames.size() < most_frames ? _URC_NO_REASON : _URC_END_OF_STACK;
      },
      &walk);
  return walk.second;
}

/// A code address as a file and an offset, which are the same in every run of the program.
struct Place {
  /// Empty for the program itself.
  std::string_view file;
  Word offset;
};

Place place_of(Word address) {
  Place place{"", address};
  ::dl_iterate_phdr(
      [](dl_phdr_info* loaded, std::size_t, void* data) {
        Place& sought = *static_cast<Place*>(data);
        const Word offset = sought.offset - loaded->dlpi_addr;
        for (const auto& segment : std::span(loaded->dlpi_phdr, loaded->dlpi_phnum)) {
          if (segment.p_type != PT_LOAD || offset - segment.p_vaddr >= segment.p_memsz) continue;
          sought = {::basename(loaded->dlpi_name), offset};
          return 1;
        }
        return 0;
      },
      &place);
  return place;
}

std::uint64_t hash_of(const char* function, const std::vector<Frame>& frames) {
  const std::hash<std::string_view> of_text;
  std::uint64_t hash = of_text(function);
  for (const Frame& frame : frames) {
    const auto [file, offset] = place_of(frame.return_address - 1);
    hash = hashed(
        {static_cast<long>(hash), static_cast<long>(of_text(file)), static_cast<long>(offset)});
  }
  return hash;
}

using Functions = std::map<Word, CallSites::NamedCode, std::greater<>>;

/// The name of the innermost function outside MPI's language bindings. Looking one up takes a pass
/// through all the symbols of its library, so those that were found are kept.
std::string caller_in(const std::vector<Frame>& frames, Functions& known) {
  for (const Frame& frame : frames) {
    const Word address = frame.return_address - 1;
    const auto [file, offset] = place_of(address);
    if (file.starts_with("libmpi") || file.starts_with("libfmpich")) continue;
    if (const auto below = known.lower_bound(address);
        below != known.end() && address < below->second.end)
      return below->second.name;
    Dl_info symbol{};
    void* entry = nullptr;
    if (::dladdr1(pointer_of<void>(address), &symbol, &entry, RTLD_DL_SYMENT) != 0 &&
        symbol.dli_sname != nullptr) {
      const auto start = reinterpret_cast<Word>(symbol.dli_saddr);
      return (known[start] = {start + static_cast<const Elf64_Sym*>(entry)->st_size,
                              readable(symbol.dli_sname)})
          .name;
    }
    std::ostringstream text;
    text << (file.empty() ? program_invocation_short_name : file) << "+0x" << std::hex << offset;
    return (known[address] = {address + 1, text.str()}).name;
  }
  return "";
}

}  // namespace

std::string readable(const char* symbol) {
  const std::unique_ptr<char, decltype(&std::free)> demangled(
      symbol[0] == '_' ? abi::__cxa_demangle(symbol, nullptr, nullptr, nullptr) : nullptr,
      std::free);
  if (!demangled) return symbol;
  constexpr std::string_view unnamed = "(anonymous namespace)::";
  std::string name;
  long open_brackets = 0;
  for (std::string_view rest = demangled.get(); !rest.empty(); rest.remove_prefix(1)) {
    if (rest.starts_with(unnamed) && rest.size() > unnamed.size())
      rest.remove_prefix(unnamed.size());
    if (rest.front() == '(' && open_brackets == 0) break;
    open_brackets += rest.front() == '<' ? 1 : 0;
    if (open_brackets == 0) name += rest.front();
    open_brackets -= rest.front() == '>' && open_brackets > 0 ? 1 : 0;
  }
  return name.starts_with("void ") ? name.substr(name.find(' ') + 1) : name;
}

std::int32_t CallSites::current(const char* function, const void* frame,
                                recording::RankWriter& writer) {
  if (by_frame_.size() > most_known_frames) by_frame_.clear();
  std::vector<KnownStack>& known = by_frame_[frame];
  const auto is_there = [](const auto& slot) { return *slot.first == slot.second; };
  for (const KnownStack& stack : known) {
    if (stack.function == function && std::ranges::all_of(stack.return_addresses, is_there))
      return stack.site;
  }
  const std::vector<Frame> frames = frame != nullptr ? frames_above(frame) : std::vector<Frame>();
  const auto [numbered, is_new] = by_hash_.try_emplace(hash_of(function, frames));
  if (is_new)
    numbered->second = writer.add_site({numbered->first, function, caller_in(frames, functions_)});

  KnownStack stack{function, {}, numbered->second};
  for (const Word* bottom = static_cast<const Word*>(frame); const auto& [address, top] : frames) {
    const auto slot = std::find(std::reverse_iterator(top),
                                std::reverse_iterator(std::min(bottom, top)), address);
    if (slot.base() <= bottom) return stack.site;
    stack.return_addresses.emplace_back(&*slot, address);
    bottom = top;
  }
  if (known.size() == most_stacks_a_frame) known.erase(known.begin());
  return known.emplace_back(std::move(stack)).site;
}

}  // namespace orrery::recorder
