#include "real/record/missing_names.hpp"

#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include <set>
#include <span>
#include <system_error>

#include "real/record/mpi_library.hpp"

namespace orrery::recorder {
namespace {

/// The program or a shared library, as the dynamic linker has loaded it.
class LoadedObject {
 public:
  explicit LoadedObject(const dl_phdr_info& loaded)
      : base_(loaded.dlpi_addr), segments_(loaded.dlpi_phdr, loaded.dlpi_phnum) {}

  Word base() const { return base_; }
  bool holds(Word address) const { return segment_at(address, PT_LOAD) != nullptr; }

  /// An entry of the dynamic section, or 0.
  Word entry(Elf64_Sxword tag) const {
    for (const Elf64_Phdr& segment : segments_) {
      if (segment.p_type != PT_DYNAMIC) continue;
      for (const auto* each = pointer_of<const Elf64_Dyn>(base_ + segment.p_vaddr);
           each->d_tag != DT_NULL; ++each) {
        if (each->d_tag == tag) return each->d_un.d_val;
      }
    }
    return 0;
  }

  /// The linker has turned the entries into addresses only where it could write to them.
  template <class Row>
  Row* table(Elf64_Sxword tag) const {
    const Word address = entry(tag);
    return pointer_of<Row>(holds(address) ? address : base_ + address);
  }

  /// Sets a word to 0, even if it is read-only.
  void clear(Word& word) const {
    const auto address = reinterpret_cast<Word>(&word);
    const auto page_bytes = static_cast<Word>(::getpagesize());
    const Word page = address / page_bytes * page_bytes;
    const Elf64_Word flags = segment_at(address, PT_LOAD)->p_flags;
    const bool is_locked =
        (flags & PF_W) == 0 || segment_at(page + page_bytes - 1, PT_GNU_RELRO) != nullptr;
    const auto protect = [&](int more) {
      const int access = PROT_READ | ((flags & PF_X) != 0 ? PROT_EXEC : 0) | more;
      if (is_locked && ::mprotect(pointer_of<void>(page), page_bytes, access) != 0)
        throw std::system_error(errno, std::generic_category(), "cannot withdraw a name of MPI");
    };
    protect(PROT_WRITE);
    word = 0;
    protect(0);
  }

 private:
  const Elf64_Phdr* segment_at(Word address, Elf64_Word type) const {
    for (const Elf64_Phdr& segment : segments_) {
      if (segment.p_type == type && address - base_ - segment.p_vaddr < segment.p_memsz)
        return &segment;
    }
    return nullptr;
  }

  Word base_;
  std::span<const Elf64_Phdr> segments_;
};

/// Returns the addresses that they had. The linker passes over a symbol whose value is 0.
std::set<Word> withdraw_from(const LoadedObject& recorder) {
  // The second word of the classic hash table is the number of symbols.
  const std::span symbols(recorder.table<Elf64_Sym>(DT_SYMTAB),
                          recorder.table<const Elf64_Word>(DT_HASH)[1]);
  const char* names = recorder.table<const char>(DT_STRTAB);
  std::set<Word> addresses;
  for (Elf64_Sym& symbol : symbols) {
    if (symbol.st_shndx == SHN_UNDEF || ELF64_ST_TYPE(symbol.st_info) != STT_FUNC ||
        !is_of_mpi(names + symbol.st_name) || real_function(names + symbol.st_name) != nullptr)
      continue;
    addresses.insert(recorder.base() + symbol.st_value);
    recorder.clear(symbol.st_value);
  }
  return addresses;
}

void unbind(const LoadedObject& object, const std::set<Word>& addresses) {
  const Elf64_Sym* symbols = object.table<const Elf64_Sym>(DT_SYMTAB);
  const std::span relocations(object.table<const Elf64_Rela>(DT_RELA),
                              object.entry(DT_RELASZ) / sizeof(Elf64_Rela));
  // The first ones name no symbol.
  for (const Elf64_Rela& relocation : relocations.subspan(object.entry(DT_RELACOUNT))) {
    if (ELF64_ST_BIND(symbols[ELF64_R_SYM(relocation.r_info)].st_info) != STB_WEAK) continue;
    Word& bound = *pointer_of<Word>(object.base() + relocation.r_offset);
    if (addresses.contains(bound)) object.clear(bound);
  }
}

}  // namespace

void withdraw_missing_names() {
  std::vector<LoadedObject> objects;
  ::dl_iterate_phdr(
      [](dl_phdr_info* loaded, std::size_t, void* list) {
        static_cast<std::vector<LoadedObject>*>(list)->emplace_back(*loaded);
        return 0;
      },
      &objects);
  for (const LoadedObject& recorder : objects) {
    if (!recorder.holds(reinterpret_cast<Word>(&withdraw_from))) continue;
    const std::set<Word> addresses = withdraw_from(recorder);
    for (const LoadedObject& object : objects) unbind(object, addresses);
  }
}

}  // namespace orrery::recorder
