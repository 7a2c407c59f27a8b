/* Values as text. */
#include <arpa/inet.h>
#include <inttypes.h>
#include <stdio.h>

#include "dissector/fields.h"
#include "names.h"

#define BYTES_SHOWN 24 /* keeps a labelled line within 100 columns */

const char *roce_field_type_name(enum roce_field_type type)
{
    static const char *const names[] = {
        [ROCE_FIELD_DECIMAL] = "decimal", [ROCE_FIELD_HEX] = "hex",   [ROCE_FIELD_FLAG] = "flag",
        [ROCE_FIELD_MAC] = "MAC",         [ROCE_FIELD_IPV4] = "IPv4", [ROCE_FIELD_IPV6] = "IPv6",
        [ROCE_FIELD_BYTES] = "bytes",     [ROCE_FIELD_TEXT] = "text",
    };

    return NAME_IN(names, type, "unknown");
}

static void write_bytes(const struct roce_value *value, struct roce_value_text *out)
{
    static const char digits[] = "0123456789abcdef";
    char *next = out->text;

    for (uint32_t i = 0; i < value->length && i < BYTES_SHOWN; i++) {
        *next++ = digits[value->bytes[i] >> 4];
        *next++ = digits[value->bytes[i] & 0x0F];
    }
    if (value->length > BYTES_SHOWN)
        memcpy(next, "...", sizeof "...");
}

struct roce_value_text roce_value_bare_text(const struct roce_value *value)
{
    struct roce_value_text out = {{0}};
    size_t size = sizeof out.text;

    switch (value->field->type) {
    case ROCE_FIELD_DECIMAL:
        snprintf(out.text, size, "%" PRIu64, value->number);
        break;
    case ROCE_FIELD_HEX:
        snprintf(out.text, size, "0x%0*" PRIx64, (ROCE_MIN(value->field->bit_width, 64) + 3) / 4,
                 value->number);
        break;
    case ROCE_FIELD_FLAG:
        snprintf(out.text, size, "%s", value->number ? "yes" : "no");
        break;
    case ROCE_FIELD_MAC:
        snprintf(out.text, size, "%s", roce_mac_text(value->number).text);
        break;
    case ROCE_FIELD_IPV4:
        inet_ntop(AF_INET, value->bytes, out.text, sizeof out.text);
        break;
    case ROCE_FIELD_IPV6:
        inet_ntop(AF_INET6, value->bytes, out.text, sizeof out.text);
        break;
    case ROCE_FIELD_BYTES:
        write_bytes(value, &out);
        break;
    default:
        snprintf(out.text, size, "%s", value->name);
    }
    return out;
}

struct roce_value_text roce_value_text(const struct roce_value *value)
{
    struct roce_value_text bare = roce_value_bare_text(value);
    struct roce_value_text out;

    if (!value->name || value->field->type == ROCE_FIELD_TEXT)
        return bare;
    /* A generated number only stands for its name. */
    if (value->field->generated)
        snprintf(out.text, sizeof out.text, "%s", value->name);
    else
        snprintf(out.text, sizeof out.text, "%s (%.20s)", value->name, bare.text);
    return out;
}
