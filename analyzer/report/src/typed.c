#include "report/typed.h"

#include "report/units.h"

#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

#include "base/macros.h"

#define DIGITS     "0123456789"
#define HEX_DIGITS DIGITS "abcdefABCDEF"
#define SPACES     " \t\r\n"
#define MAX_QPN    0xFFFFFF
#define IPV4_BITS  32

static void drop_trailing(char *text, const char *characters)
{
    for (size_t length = strlen(text); length > 0 && strchr(characters, text[length - 1]);)
        text[--length] = '\0';
}

struct roce_typed roce_typed(const char *text)
{
    struct roce_typed typed = {{0}};
    text += strspn(text, SPACES);
    if (strlen(text) < sizeof typed.text)
        memcpy(typed.text, text, strlen(text));
    drop_trailing(typed.text, SPACES ",;");
    return typed;
}

bool roce_skip_word(const char **text, const char *word)
{
    if (strncasecmp(*text, word, strlen(word)) != 0)
        return false;
    *text += strlen(word);
    *text += strspn(*text, " ");
    return true;
}

static char *without_brackets(char *text)
{
    size_t length = strlen(text);
    if (length < 2 || text[0] != '[' || text[length - 1] != ']')
        return text;
    text[length - 1] = '\0';
    return text + 1;
}

/* Steps over a number in decimal, or in hex after "0x", and the spaces after it. */
static bool skip_number(const char **text, uint32_t most, uint32_t *number)
{
    bool is_hex = strncasecmp(*text, "0x", 2) == 0;
    const char *digits = *text + (is_hex ? 2 : 0);
    size_t length = strspn(digits, is_hex ? HEX_DIGITS : DIGITS);
    unsigned long long value = strtoull(*text, NULL, is_hex ? 16 : 10);

    *text = digits + length + strspn(digits + length, " ");
    *number = (uint32_t)value;
    return length > 0 && value <= most;
}

/* Cuts the text at `mark`, if a port number and then `end` are all that follow it. */
static void drop_port(char *mark, const char *end)
{
    const char *rest = mark ? mark + 1 : "";
    uint32_t port;
    if (mark && skip_number(&rest, UINT16_MAX, &port) && strcmp(rest, end) == 0)
        *mark = '\0';
}

bool roce_parse_host(const char *text, struct roce_address *address)
{
    struct roce_typed typed = roce_typed(text);
    if (roce_address_parse(typed.text, address))
        return true;

    /* Tables print "/-" for an unknown QP, and a sentence may go on with one colon. */
    size_t length = strlen(typed.text);
    if (length > 2 && strcmp(typed.text + length - 2, "/-") == 0)
        typed.text[length - 2] = '\0';
    else if (length > 2 && typed.text[length - 1] == ':' && typed.text[length - 2] != ':')
        typed.text[length - 1] = '\0';
    drop_port(strrchr(typed.text, '<'), ">");
    /* In a bare IPv6 address, what follows the last colon is no port. */
    char *colon = strrchr(typed.text, ':');
    if (colon && (colon == strchr(typed.text, ':') || colon[-1] == ']'))
        drop_port(colon, "");

    char *bare = without_brackets(typed.text);
    char *zone = strchr(bare, '%');
    if (zone && zone[1] && !strpbrk(zone, "/, "))
        *zone = '\0';
    return roce_address_parse(bare, address);
}

bool roce_parse_prefix(const char *text, struct roce_prefix *prefix)
{
    prefix->length = ROCE_ADDRESS_BITS;
    if (roce_parse_host(text, &prefix->address))
        return true;

    struct roce_typed typed = roce_typed(text);
    char *slash = strrchr(typed.text, '/');
    if (!slash)
        return false;
    *slash = '\0';

    const char *rest = slash + 1;
    uint32_t width = strchr(typed.text, ':') ? ROCE_ADDRESS_BITS : IPV4_BITS;
    uint32_t length;
    if (strcasestr(typed.text, "lid") || !roce_parse_host(typed.text, &prefix->address) ||
        rest[strspn(rest, DIGITS)] || !skip_number(&rest, width, &length))
        return false;
    prefix->length = ROCE_ADDRESS_BITS - width + length;
    return true;
}

/* "20", or as the report has it, "20 (0x14)". */
static bool parse_qpn(const char *text, uint32_t *qpn)
{
    uint32_t again;
    if (!skip_number(&text, MAX_QPN, qpn))
        return false;
    if (roce_skip_word(&text, "(") &&
        !(skip_number(&text, MAX_QPN, &again) && again == *qpn && roce_skip_word(&text, ")")))
        return false;
    return !*text;
}

/* Cuts the text after the address, which may then be empty, and returns the number's text. */
static const char *split_end(char *text)
{
    static const char *const labels[] = {"rqpn", "lqpn", "qpn", "qp", "port"};
    for (size_t i = 0; i < ROCE_COUNT(labels); i++) {
        char *label = strcasestr(text, labels[i]);
        if (!label)
            continue;
        const char *number = label + strlen(labels[i]);
        *label = '\0';
        return number + strspn(number, " =:#");
    }
    char *slash = strrchr(text, '/');
    if (!slash || slash == text)
        return NULL;
    *slash = '\0';
    return slash + 1;
}

static bool parse_end(const char *text, struct roce_qp_name *name)
{
    struct roce_typed typed = roce_typed(text);
    drop_trailing(typed.text, ":.");
    *name = (struct roce_qp_name){0};

    const char *number = split_end(typed.text);
    if (!number)
        return parse_qpn(typed.text, &name->qpn);
    name->has_address = *typed.text != '\0';
    return parse_qpn(number, &name->qpn) &&
           (!name->has_address || roce_parse_host(typed.text, &name->address));
}

/* An end whose QP is not known is printed as its address, alone or with "/-". */
static bool is_unknown_end(const char *text)
{
    struct roce_address address;
    return roce_parse_host(text, &address);
}

bool roce_parse_qp(const char *text, struct roce_qp_name *name)
{
    static const char *const arrows[] = {" -> ", " > ", " <-> ", " → ", " ↔ "};
    struct roce_typed typed = roce_typed(text);

    for (size_t i = 0; i < ROCE_COUNT(arrows); i++) {
        char *arrow = strstr(typed.text, arrows[i]);
        if (!arrow)
            continue;
        const char *second = arrow + strlen(arrows[i]);
        struct roce_qp_name other;
        *arrow = '\0';
        if (is_unknown_end(typed.text))
            return parse_end(second, name);
        return parse_end(typed.text, name) && (parse_end(second, &other) || is_unknown_end(second));
    }
    return parse_end(typed.text, name);
}

struct roce_typed roce_parse_id(const char *text)
{
    struct roce_typed typed = roce_typed(text);
    const char *from = without_brackets(typed.text);
    struct roce_typed id = {""};

    roce_skip_word(&from, "roce.expert.finding.");
    for (char *to = id.text; *from; from++) {
        bool is_separator = strchr(":./", *from) != NULL;
        *to++ = (char)(is_separator ? ':' : *from == '_' ? '-' : tolower((unsigned char)*from));
        from += is_separator && from[1] == ' ';
    }
    drop_trailing(id.text, ":");
    return id;
}

roce_finding_set roce_parse_finding(const char *text)
{
    struct roce_typed id = roce_parse_id(text);
    roce_finding_set kinds = roce_finding_lookup(id.text);

    return roce_findings_any(kinds)
               ? kinds
               : roce_finding_lookup(roce_phrase("protocol-violation:%s", id.text).text);
}
