#include "report/escape.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#include "base/macros.h"

#define FIRST_WIDE_CHARACTER 0x1100

/* Returns 0 for invalid UTF-8. mbrtowc() would make the answer depend on the locale. */
static size_t decode(const char *text, uint32_t *code)
{
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    const uint8_t *bytes = (const uint8_t *)text;

    *code = bytes[0];
    if (bytes[0] < 0x80)
        return 1;
    if (bytes[0] < 0xC0 || bytes[0] >= 0xF8)
        return 0;
    size_t length = bytes[0] >= 0xF0 ? 4 : bytes[0] >= 0xE0 ? 3 : 2;
    *code &= 0x7FU >> length;
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xC0) != 0x80)
            return 0;
        *code = *code << 6 | (bytes[i] & 0x3F);
    }
    bool surrogate = *code >= 0xD800 && *code <= 0xDFFF;
    return *code < least[length] || *code > 0x10FFFF || surrogate ? 0 : length;
}

static bool is_control(uint32_t code)
{
    static const uint32_t ranges[][2] = {
        {0x00, 0x1F},                       /* C0 */
        {0x7F, 0x9F},                       /* DEL and C1 */
        {0x061C, 0x061C},                   /* direction marks */
        {0x200E, 0x200F}, {0x2028, 0x202E}, /* line separators and direction overrides */
        {0x2066, 0x2069},                   /* direction isolates */
    };
    for (size_t i = 0; i < ROCE_COUNT(ranges); i++)
        if (code >= ranges[i][0] && code <= ranges[i][1])
            return true;
    return false;
}

char *roce_escape(char *to, size_t size, const char *text)
{
    size_t used = 0;
    while (*text) {
        uint32_t code;
        size_t length = decode(text, &code);
        bool plain = length > 0 && !is_control(code);
        size_t needed = plain ? length : ROCE_ESCAPE_GROWTH;
        if (used + needed >= size)
            break;
        if (plain)
            memcpy(to + used, text, length);
        else
            snprintf(to + used, size - used, "\\x%02x", (uint8_t)*text);
        used += needed;
        text += plain ? length : 1;
    }
    to[used] = '\0';
    return to;
}

size_t roce_next_character(const char *text, size_t *columns)
{
    uint32_t code;
    size_t length = decode(text, &code);
    *columns = length > 0 && code >= FIRST_WIDE_CHARACTER ? 2 : 1;
    return ROCE_MAX(length, 1);
}
