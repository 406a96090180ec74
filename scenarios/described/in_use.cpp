#include "scenarios/described/in_use.hpp"

#include <algorithm>

#include <boost/algorithm/hex.hpp>

#include "scenarios/applications/catalogue.hpp"
#include "scenarios/described/description.hpp"
#include "support/error.hpp"
#include "support/files.hpp"

namespace orrery::scenarios {
namespace {

constexpr std::string_view word_prefix = "--application=";

}  // namespace

std::vector<Described> applications_in_use() {
  std::vector<Described> all;
  for (const auto& subject : Catalogue::in_use().subjects()) {
    if (subject->traits().is_described)
      all.push_back(std::static_pointer_cast<const DescribedApplication>(subject));
  }
  return all;
}

void use_applications(const std::vector<Described>& applications) {
  Catalogue::in_use() = Catalogue::in_use().with({applications.begin(), applications.end()});
}

void forget_applications() { Catalogue::in_use() = {}; }

Described application_with_text(std::string_view text, const std::string& file_name) {
  const std::vector<Described> known = applications_in_use();
  const auto same = std::ranges::find(known, text, &DescribedApplication::text);
  return same != known.end() ? *same : parse_application(text, file_name);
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
