#include "values.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <strings.h>

#include "base/macros.h"

#define DIGITS       "0123456789"
#define MAX_QPN      0xFFFFFF
#define ADDRESS_SIZE 80

/* A slower link is a slip: "100" for "100G". */
#define LEAST_SPEED 1e6
#define MOST_SPEED  1e15
#define MOST_NS     (365 * 24 * 3600e9)

struct unit {
    const char *name;
    double scale;
};

bool parse_number(const char *text, uint64_t least, uint64_t most, uint64_t *number)
{
    bool hex = strncasecmp(text, "0x", 2) == 0;
    const char *digits = hex ? text + 2 : text;
    if (!*digits || digits[strspn(digits, hex ? DIGITS "abcdefABCDEF" : DIGITS)])
        return false;
    errno = 0;
    *number = strtoull(digits, NULL, hex ? 16 : 10);
    return errno == 0 && *number >= least && *number <= most;
}

/* Reads a plain decimal and the spaces after it. strtod() alone would take "-1", "nan" or hex. */
static const char *read_decimal(const char *text, double *value)
{
    char *end;
    *value = strtod(text, &end);
    if (end == text || end != text + strspn(text, DIGITS "."))
        return NULL;
    return end + strspn(end, " ");
}

static bool apply_unit(const char *text, const struct unit *units, size_t count, double *value)
{
    for (size_t i = 0; i < count; i++) {
        if (strcasecmp(text, units[i].name) == 0) {
            *value = *value * units[i].scale + 0.5;
            return true;
        }
    }
    return false;
}

bool parse_speed(const char *text, uint64_t *bits_per_second)
{
    static const char prefixes[] = "kmgt";
    static const struct unit units[] = {
        {"", 1}, {"b", 1}, {"b/s", 1}, {"bps", 1}, {"bit", 1}, {"bit/s", 1}, {"be", 1}, {"e", 1},
    };
    double value;
    const char *unit = read_decimal(text, &value);
    if (!unit)
        return false;

    const char *prefix = *unit ? strchr(prefixes, tolower((unsigned char)*unit)) : NULL;
    if (prefix) {
        for (const char *step = prefixes; step <= prefix; step++)
            value *= 1000;
        unit++;
    }
    /* "GB/s" is bytes, and taking it for bits would make every pause eight times too long. */
    if (strcmp(unit, "B/s") == 0 || !apply_unit(unit, units, ROCE_COUNT(units), &value) ||
        value < LEAST_SPEED || value > MOST_SPEED)
        return false;
    *bits_per_second = (uint64_t)value;
    return true;
}

bool parse_duration(const char *text, int64_t *ns)
{
    static const struct unit units[] = {
        {"ns", 1},     {"us", 1e3}, {"usec", 1e3}, {"µs", 1e3}, {"μs", 1e3},   {"ms", 1e6},
        {"msec", 1e6}, {"s", 1e9},  {"sec", 1e9},  {"m", 60e9}, {"min", 60e9}, {"h", 3600e9},
    };
    double value;
    const char *unit = read_decimal(text, &value);
    if (!unit)
        return false;
    bool bare_zero = value == 0 && !*unit;
    if (!bare_zero && (!apply_unit(unit, units, ROCE_COUNT(units), &value) || value > MOST_NS))
        return false;
    *ns = (int64_t)value;
    return true;
}

static bool parse_address_part(const char *text, size_t length, struct roce_address *address)
{
    if (length >= 2 && text[0] == '[' && text[length - 1] == ']') {
        text++;
        length -= 2;
    }
    char bare[ADDRESS_SIZE];
    if (length >= sizeof bare)
        return false;
    memcpy(bare, text, length);
    bare[length] = '\0';
    return roce_address_parse(bare, address);
}

bool parse_address(const char *text, struct roce_address *address)
{
    return parse_address_part(text, strlen(text), address);
}

bool parse_qp(const char *text, struct roce_qp_name *name)
{
    const char *slash = strrchr(text, '/');
    uint64_t qpn;
    if (!parse_number(slash ? slash + 1 : text, 0, MAX_QPN, &qpn))
        return false;
    *name = (struct roce_qp_name){.has_address = slash != NULL, .qpn = (uint32_t)qpn};
    return !slash || parse_address_part(text, (size_t)(slash - text), &name->address);
}
