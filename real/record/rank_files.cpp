#include "real/record/rank_files.hpp"

#include <sys/mman.h>

#include <fstream>
#include <system_error>

namespace orrery::recorder {
namespace {

void require_written(bool holds) {
  if (!holds)
    throw std::system_error(errno, std::generic_category(), "a rank cannot write its file");
}

}  // namespace

RankFiles::RankFiles(const std::string& folder, long rank)
    : activity_path_(folder + '/' + recording::activity_name(rank)),
      calls_(std::fopen((folder + '/' + recording::calls_name(rank)).c_str(), "wbxe"),
             std::fclose) {
  if (calls_ == nullptr && errno == EEXIST) {
    throw std::runtime_error(
        "two processes have the same rank; launch one MPI job, with the launcher of the program's "
        "own MPI");
  }
  require_written(calls_ != nullptr);
  const decltype(calls_) file(std::fopen(activity_path_.c_str(), "w+be"), std::fclose);
  require_written(file != nullptr &&
                  std::fwrite(&unmapped_, sizeof unmapped_, 1, file.get()) == 1 &&
                  std::fflush(file.get()) == 0);
  void* mapped = ::mmap(nullptr, sizeof unmapped_, PROT_READ | PROT_WRITE, MAP_SHARED,
                        ::fileno(file.get()), 0);
  if (mapped != MAP_FAILED) activity_ = static_cast<recording::Activity*>(mapped);
}

RankFiles::~RankFiles() {
  if (activity_ != &unmapped_) ::munmap(activity_, sizeof unmapped_);
}

void RankFiles::append(std::string_view bytes) {
  require_written(std::fwrite(bytes.data(), 1, bytes.size(), calls_.get()) == bytes.size() &&
                  std::fflush(calls_.get()) == 0);
}

void RankFiles::close() {
  require_written(std::fclose(calls_.release()) == 0 && std::remove(activity_path_.c_str()) == 0);
}

void leave_refusal(const std::string& folder, const std::string& reason) {
  std::fprintf(stderr, "orrery record: this process runs on unrecorded: %s\n", reason.c_str());
  std::ofstream(folder + '/' + recording::refusal_name) << reason << '\n';
}

}  // namespace orrery::recorder
