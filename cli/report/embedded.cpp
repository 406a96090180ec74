#include "cli/report/embedded.hpp"

#define ORRERY_EMBED(name, path)                                            \
  asm(".pushsection .rodata\n.global " #name "\n" #name ": .incbin \"" path \
      "\"\n.byte 0\n.popsection")

ORRERY_EMBED(orrery_page_html, ORRERY_REPORT_DIR "/page.html");
ORRERY_EMBED(orrery_page_js, ORRERY_REPORT_DIR "/page.js");
ORRERY_EMBED(orrery_vega_js, ORRERY_VEGA_JS);
