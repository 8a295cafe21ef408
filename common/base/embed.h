/* Puts a file of the source tree into the binary. The Makefile rebuilds the objects of a directory
 * when a .json, .html, .css, .js or .svg file in or below it changes.
 *
 *     EMBED(openapi_part, "server/sampler/openapi.json")   defines   static Text openapi_part(void)
 */
#ifndef BLINDPICK_BASE_EMBED_H
#define BLINDPICK_BASE_EMBED_H

#include "common/base/text.h"

#define EMBED(name, path)                                                                          \
    __asm__(".pushsection .rodata\n" #name "_bytes: .incbin \"" path "\"\n.byte 0\n.popsection");  \
    extern const char name##_bytes[] __attribute__((visibility("hidden")));                        \
    static Text name(void) {                                                                       \
        return text_of(name##_bytes);                                                              \
    }

#endif
