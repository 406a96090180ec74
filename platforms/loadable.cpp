#include "platforms/loadable.hpp"

#include <algorithm>

#include "platforms/content.hpp"
#include "platforms/schema.hpp"

namespace orrery::platforms {

namespace {

bool is_ignored(const Element& element) { return element.name == "config" || is_trace(element); }

const Element& top_of(const Platform::Content& content) {
  return *std::ranges::find_if_not(content.root.children, is_ignored);
}

/// The XML without the parts that Orrery ignores, and with the top element between `opening` and
/// `closing`. Lines keep their numbers if `opening` has no line end.
std::string for_simgrid(const Platform::Content& content, const std::string& opening = "",
                        const std::string& closing = "") {
  const std::string_view xml = content.xml;
  Edits edits(xml);
  const auto blank = [&](std::size_t start, std::size_t end) {
    edits.replace(start, end,
                  std::string(std::ranges::count(xml.substr(start, end - start), '\n'), '\n'));
  };
  const std::function<void(const Element&)> clean = [&](const Element& element) {
    if (is_ignored(element)) return blank(element.offset, end_of(element, xml));
    for (const Attribute& attribute : element.attributes) {
      if (attribute.name.ends_with("_file")) blank(attribute.name_offset, attribute.value_end + 1);
    }
    std::ranges::for_each(element.children, clean);
  };
  clean(content.root);
  const std::size_t start = top_of(content).offset;
  const std::size_t end = xml.rfind("</platform");
  edits.replace(start, start, opening);
  edits.replace(end, end, closing);
  return edits.result();
}

}  // namespace

std::string loadable_xml(const Platform& platform) {
  const Platform::Content& content = platform.content();
  if (top_of(content).value("topology", "FLAT") == "FLAT") return for_simgrid(content);
  return for_simgrid(content, "<zone id=\"whole-machine\" routing=\"Full\">\n  ", "  </zone>\n");
}

}  // namespace orrery::platforms
