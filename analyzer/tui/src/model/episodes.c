#include "model/episodes.h"

#include <stdlib.h>

#define EVENTS_AT_ONCE 64

void journal_catch_up(struct journal *journal, struct roce_session *session)
{
    struct roce_occurrence events[EVENTS_AT_ONCE];
    size_t count = EVENTS_AT_ONCE;

    /* Bounded, since a storm can end episodes faster than they are read. */
    for (size_t read = 0; count == EVENTS_AT_ONCE && read < ROCE_SESSION_EVENTS; read += count) {
        count = roce_session_events(session, &journal->cursor, events, EVENTS_AT_ONCE);
        for (const struct roce_occurrence *event = events; event < events + count; event++)
            journal->latest[event->kind][journal->counts[event->kind]++ % JOURNAL_DEPTH] = *event;
    }
}

void journal_clear(struct journal *journal)
{
    memset(journal->counts, 0, sizeof journal->counts);
}

bool episode_is_same(const struct roce_occurrence *a, const struct roce_occurrence *b)
{
    /* A fabric moves the times of its points, so the time decides only without a frame. */
    return a->kind == b->kind && a->frames[0] == b->frames[0] && a->flow == b->flow &&
           (a->frames[0] || a->time_ns == b->time_ns);
}

static int newest_first(const void *left, const void *right)
{
    const struct roce_occurrence *a = left;
    const struct roce_occurrence *b = right;

    if (a->time_ns != b->time_ns)
        return a->time_ns < b->time_ns ? 1 : -1;
    return (a->frames[0] < b->frames[0]) - (a->frames[0] > b->frames[0]);
}

static bool is_among_first(const struct roce_finding *finding,
                           const struct roce_occurrence *episode)
{
    for (size_t i = 0; i < finding->occurrence_count; i++)
        if (episode_is_same(&finding->occurrences[i], episode))
            return true;
    return false;
}

bool episodes_gather(struct episodes *episodes, const struct roce_finding *finding,
                     const struct journal *journal, const struct roce_engine *engine)
{
    episodes->items = calloc(ROCE_FINDING_OCCURRENCES + JOURNAL_DEPTH, sizeof *episodes->items);
    if (!episodes->items)
        return false;
    episodes->count = finding->occurrence_count;
    memcpy(episodes->items, finding->occurrences, episodes->count * sizeof *episodes->items);

    for (size_t i = 0; journal && i < ROCE_MIN(journal->counts[finding->kind], JOURNAL_DEPTH);
         i++) {
        struct roce_occurrence episode = journal->latest[finding->kind][i];
        uint32_t number = engine ? roce_engine_connection_number(engine, episode.flow) : 0;
        if (number)
            episode.connection = number;
        if (!is_among_first(finding, &episode))
            episodes->items[episodes->count++] = episode;
    }
    qsort(episodes->items, episodes->count, sizeof *episodes->items, newest_first);
    return true;
}
