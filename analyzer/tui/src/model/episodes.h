/* A snapshot has a finding's first episodes. Someone who is watching also wants the latest. */
#ifndef ROCE_TUI_EPISODES_H
#define ROCE_TUI_EPISODES_H

#include "live/session.h"

#define JOURNAL_DEPTH 16

/* The latest episodes of each kind. All zeros is empty. */
struct journal {
    uint64_t cursor;
    uint64_t counts[ROCE_FINDING_KIND_COUNT];
    struct roce_occurrence latest[ROCE_FINDING_KIND_COUNT][JOURNAL_DEPTH];
};

void journal_catch_up(struct journal *journal, struct roce_session *session);
void journal_clear(struct journal *journal);

struct episodes {
    size_t count;
    struct roce_occurrence *items; /* newest first; the caller frees them */
};

/* The first and the latest, each once; without a journal, the first. False if memory is short. */
bool episodes_gather(struct episodes *episodes, const struct roce_finding *finding,
                     const struct journal *journal, const struct roce_engine *engine);

bool episode_is_same(const struct roce_occurrence *a, const struct roce_occurrence *b);

#endif
