/* How the flags of a verdict are put to the user. */
#ifndef ROCE_PLUGIN_FLAGS_H
#define ROCE_PLUGIN_FLAGS_H

#include "engine/engine.h"

/* A QP number that is used again is worth a word, but is no trouble. */
#define TROUBLE_FLAGS (~(uint32_t)ROCE_VERDICT_NEW_CONNECTION)

struct flag_words {
    uint32_t flag;
    const char *tag; /* for the Info column */
    const char *label;
    /* The id of a finding that the report is bound to raise, or one as severe; or NULL. */
    const char *foretells;
};

/* Of the flag 1 << bit. */
struct flag_words flag_words(unsigned bit);

/* Each bit that is set in `flags`, lowest first. */
#define FOR_EACH_FLAG(bit, flags)                                                                  \
    for (unsigned(bit) = 0; (flags) >> (bit); (bit)++)                                             \
        if ((flags) >> (bit)&1)

#endif
