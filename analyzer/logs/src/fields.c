/* The values in a line, found by their labels. */
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

#include "state.h"

#define MAX_QPN   0xFFFFFF
#define FNV_PRIME 0x100000001B3

const char *after(const char *text, const char *label)
{
    const char *found = text ? strstr(text, label) : NULL;

    return found ? found + strlen(label) : NULL;
}

int64_t number_at(const char *text, int base, uint32_t most)
{
    if (!text || !strspn(text, base == 16 ? HEX_DIGITS : DIGITS))
        return ROCE_UNKNOWN;

    unsigned long long value = strtoull(text, NULL, base);
    return value <= most ? (int64_t)value : ROCE_UNKNOWN;
}

/* "12", or "ANY WORDS(12)". */
int status_at(const char *text)
{
    if (text && !isdigit((unsigned char)*text))
        text = after(text, "(");
    return (int)number_at(text, 10, UINT8_MAX);
}

void take_qpn(struct roce_log_end *end, const char *text, int base)
{
    int64_t qpn = number_at(text, base, MAX_QPN);

    if (qpn > 0)
        end->first_qpn = end->last_qpn = (uint32_t)qpn;
}

void take_address(struct roce_address *address, const char *text)
{
    char word[ROCE_LOG_NAME] = "";
    size_t length = text ? strspn(text, HEX_DIGITS ":.") : 0;
    struct roce_address parsed;

    if (length == 0 || length >= sizeof word)
        return;
    memcpy(word, text, length - (text[length - 1] == '.'));
    if (roce_address_parse(word, &parsed) && roce_log_knows(&parsed))
        *address = parsed;
}

void take_lid(struct roce_address *address, const char *text, int base)
{
    int64_t lid = number_at(text, base, UINT16_MAX);
    char word[ROCE_LOG_NAME];

    if (lid <= 0)
        return;
    snprintf(word, sizeof word, "lid:%d", (int)lid);
    roce_address_parse(word, address);
}

static bool is_of_name(char character)
{
    return isalnum((unsigned char)character) || character == '-' || character == '_' ||
           character == '.';
}

void take_name(char name[ROCE_LOG_NAME], const char *text)
{
    size_t length = 0;

    while (text && length < ROCE_LOG_NAME - 1 && is_of_name(text[length]))
        length++;
    if (length == 0)
        return;
    memcpy(name, text, length);
    name[length] = '\0';
}

const char *name_before(const char *line, const char *end)
{
    while (end && end > line && is_of_name(end[-1]))
        end--;
    return end;
}

uint64_t add_to_key(uint64_t key, const void *bytes, size_t length)
{
    for (size_t i = 0; i < length; i++)
        key = (key ^ ((const uint8_t *)bytes)[i]) * FNV_PRIME + 1;
    return key;
}
