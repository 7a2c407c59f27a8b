#include "model/search.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#include "report/typed.h"

#define ADDRESS_CHARACTERS "0123456789abcdefABCDEF.:li"

/* Returns what follows the number, or NULL if the text begins with none. */
static const char *take_number(const char *text, int64_t *number)
{
    char *end;
    if (!isdigit((unsigned char)*text))
        return NULL;
    *number = strtoll(text, &end, strncasecmp(text, "0x", 2) == 0 ? 16 : 10);
    return end;
}

static bool read_number(const char *text, int64_t *number)
{
    const char *rest = take_number(text, number);
    return rest && !*rest;
}

/* A comma at the end is still waiting for its number. */
static bool read_connections(struct search *search, struct term *term, const char *text)
{
    int64_t *numbers = search->numbers + search->number_count;
    size_t count = 0;

    for (; *text; text += *text == ',') {
        text = take_number(text, &numbers[count++]);
        if (!text || (*text && *text != ','))
            return false;
    }
    term->connections = numbers;
    term->connection_count = count;
    search->number_count += count;
    return true;
}

/* The whole name of a severity or transport means that alone: "error" is in findings' names too. */
static void find_names(struct term *term)
{
    for (unsigned severity = ROCE_SEVERITY_INFO; severity <= ROCE_SEVERITY_ERROR; severity++)
        if (strcasecmp(term->text, roce_severity_name(severity)) == 0)
            term->severities |= 1U << severity;
    for (unsigned transport = ROCE_TRANSPORT_RC; transport < ROCE_TRANSPORT_COUNT; transport++)
        if (strcasecmp(term->text, roce_transport_name(transport)) == 0)
            term->transports |= 1U << transport;
    if (term->severities || term->transports)
        return;
    term->findings = roce_parse_finding(term->text);
    for (unsigned kind = 0; kind < ROCE_FINDING_KIND_COUNT; kind++)
        if (strcasestr(finding_words(kind).text, term->text))
            roce_findings_add(&term->findings, kind);
    term->may_be_address = !term->text[strspn(term->text, ADDRESS_CHARACTERS)];
}

static enum term_kind read_term(struct search *search, struct term *term, char *word)
{
    char *slash = strrchr(word, '/');

    if (*word == '#' && read_connections(search, term, word + 1))
        return TERM_CONNECTION;
    if (read_number(word, &term->number))
        return TERM_QP;
    if (slash && (!slash[1] || read_number(slash + 1, &term->number))) {
        *slash = '\0';
        if (roce_parse_host(word, &term->hosts.address))
            return slash[1] ? TERM_END : TERM_HOST;
        if (slash == word && slash[1])
            return TERM_QP;
        *slash = '/';
    }
    if (roce_parse_host(word, &term->hosts.address))
        return TERM_HOST;
    term->text = word;
    find_names(term);
    return TERM_TEXT;
}

static bool matches_end(const struct term *term, const struct row *row, size_t end)
{
    bool has_number = row->values[COLUMN_END_A + end] == term->number;

    if (term->kind == TERM_QP)
        return has_number;
    if (term->kind == TERM_TEXT)
        return term->may_be_address &&
               strcasestr(roce_address_text(&row->addresses[end]).text, term->text);
    return (term->kind == TERM_HOST || has_number) &&
           roce_prefix_has(&term->hosts, &row->addresses[end]);
}

static bool is_listed(const struct term *term, const struct row *rows, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (matches_end(term, &rows[i], 0) || matches_end(term, &rows[i], 1))
            return true;
    return false;
}

void search_parse(struct search *search, const char *text, const struct row *rows, size_t count)
{
    char *rest;

    snprintf(search->words, sizeof search->words, "%s", text);
    search->count = search->number_count = 0;
    for (char *word = strtok_r(search->words, " ", &rest); word;
         word = strtok_r(NULL, " ", &rest)) {
        struct term term = {.negated = *word == '!', .hosts.length = ROCE_ADDRESS_BITS};
        word += term.negated;
        /* A sign that is still waiting for its word selects everything. */
        if (!*word || strcmp(word, "#") == 0)
            continue;
        struct roce_prefix prefix;
        bool may_be_prefix =
            roce_parse_prefix(word, &prefix) && !roce_prefix_has_host_bits(&prefix);
        term.kind = read_term(search, &term, word);
        if (term.kind == TERM_END && may_be_prefix && !is_listed(&term, rows, count))
            term = (struct term){TERM_HOST, term.negated, .hosts = prefix};
        search->terms[search->count++] = term;
    }
}

static bool has_connection(const struct term *term, int64_t number)
{
    for (size_t i = 0; i < term->connection_count; i++)
        if (term->connections[i] == number)
            return true;
    return false;
}

static bool matches_term(const struct term *term, const struct row *row)
{
    if (term->kind == TERM_CONNECTION)
        return has_connection(term, row->values[COLUMN_NUMBER]);
    return roce_findings_any(roce_findings_common(term->findings, row->findings)) ||
           term->severities >> row->severity & 1 ||
           term->transports >> row->values[COLUMN_TYPE] & 1 || matches_end(term, row, 0) ||
           matches_end(term, row, 1);
}

bool search_matches(const struct search *search, const struct row *row)
{
    for (const struct term *term = search->terms; term < search->terms + search->count; term++)
        if (matches_term(term, row) == term->negated)
            return false;
    return true;
}
