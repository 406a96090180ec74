#include "scenarios/described/in_use.hpp"

#include <algorithm>

#include <boost/algorithm/hex.hpp>

#include "scenarios/described/description.hpp"
#include "scenarios/names.hpp"
#include "support/error.hpp"
#include "support/files.hpp"
#include "support/text.hpp"

namespace orrery::scenarios {
namespace {

constexpr std::string_view word_prefix = "--application=";

std::vector<Described>& in_use() {
  static std::vector<Described> all;
  return all;
}

}  // namespace

const std::vector<Described>& applications_in_use() { return in_use(); }

void use_applications(const std::vector<Described>& applications) {
  if (applications.empty()) return;
  std::vector<Described> all = in_use();
  for (const Described& added : applications) {
    std::erase_if(all, [&](const Described& old) {
      return bare_name(name_of(old.get())) == bare_name(name_of(added.get()));
    });
    all.push_back(added);
  }
  std::vector<const Application*> pointers;
  for (const Described& each : all) pointers.push_back(each.get());
  set_described_applications(pointers, applications.size() == 1 ? pointers.back() : nullptr);
  in_use() = std::move(all);
}

void forget_applications() {
  set_described_applications({}, nullptr);
  in_use().clear();
}

Described application_with_text(std::string_view text, const std::string& file_name) {
  const auto same = std::ranges::find(in_use(), text, &DescribedApplication::text);
  return same != in_use().end() ? *same : parse_application(text, file_name);
}

Described read_application(const std::filesystem::path& path) {
  return application_with_text(read_file(path, max_application_bytes), path.string());
}

std::string application_word(const Application* application) {
  const auto& described = dynamic_cast<const DescribedApplication&>(*application);
  return std::string(word_prefix) + boost::algorithm::hex(described.text());
}

bool use_application_in(std::string_view word) {
  if (!word.starts_with(word_prefix)) return false;
  std::string text;
  try {
    text = boost::algorithm::unhex(std::string(word.substr(word_prefix.size())));
  } catch (const boost::algorithm::hex_decode_error&) {
    throw InputError("--application takes the file's text in hexadecimal; use `orrery measure`");
  }
  use_applications({application_with_text(text, "the application file")});
  return true;
}

}  // namespace orrery::scenarios
