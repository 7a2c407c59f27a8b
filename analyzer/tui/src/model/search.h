/* The filter of the connection table: words that must all match. Every text is a valid filter. */
#ifndef ROCE_TUI_SEARCH_H
#define ROCE_TUI_SEARCH_H

#include "model/columns.h"
#include "report/selection.h"

#define SEARCH_SIZE 128

enum term_kind {
    TERM_CONNECTION, /* #12, #4,9 */
    TERM_QP,         /* 26, 0x1a */
    TERM_HOST,       /* a whole address, or a prefix */
    TERM_END,        /* ADDRESS/QP */
    TERM_TEXT,       /* part of an address or of a finding's name, a severity or a transport */
};

struct term {
    enum term_kind kind;
    bool negated;
    int64_t number;
    struct roce_prefix hosts;
    const int64_t *connections;
    size_t connection_count;
    const char *text;
    bool may_be_address;
    roce_finding_set findings;
    unsigned severities; /* a bit for each */
    unsigned transports;
};

/* Points into itself, so it cannot be copied. */
struct search {
    char words[SEARCH_SIZE];
    size_t number_count;
    int64_t numbers[SEARCH_SIZE / 2]; /* of all terms' connections */
    size_t count;
    struct term terms[SEARCH_SIZE / 2];
};

/* The rows tell whether 192.0.2.16/28 is a QP or a prefix: it is a QP if one of them has it. */
void search_parse(struct search *search, const char *text, const struct row *rows, size_t count);
bool search_matches(const struct search *search, const struct row *row);

#endif
