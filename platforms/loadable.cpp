#include "platforms/loadable.hpp"

#include "platforms/content.hpp"

namespace orrery::platforms {

std::string loadable_xml(const Platform& platform) {
  const Platform::Content& content = platform.content();
  const Element& top = content.root.children.back();
  if (top.value("topology", "FLAT") == "FLAT") return content.xml;
  const std::size_t end = content.xml.rfind("</platform");
  Edits edits(content.xml);
  edits.replace(top.offset, top.offset, "<zone id=\"whole-machine\" routing=\"Full\">\n  ");
  edits.replace(end, end, "  </zone>\n");
  return edits.result();
}

}  // namespace orrery::platforms
