/* Counting the copies that a mirror lost on their way here, by its sequence numbers. */
#include "engine/thresholds.h"
#include "link/links.h"

static struct mirror_session *session_of(struct links *links, uint32_t id)
{
    for (unsigned i = 0; i < MIRROR_SESSIONS; i++) {
        struct mirror_session *session = &links->sessions[(id + i) % MIRROR_SESSIONS];

        if (!session->epoch || session->id == id)
            return session;
    }
    return NULL;
}

static void count_gap(struct links *links, const struct roce_frame *frame, uint32_t size)
{
    sighting_add(&links->mirror_drops, size, frame->number, frame->time_ns);
    if (!links->timeline.capture_drops)
        links_change(
            links, &(struct timeline_change){.frame = frame->number, .kind = CHANGE_CAPTURE_DROPS});
}

static void follow(struct links *links, struct mirror_session *session,
                   const struct roce_frame *frame, uint32_t sequence)
{
    int32_t ahead = (int32_t)(sequence - session->next);

    if (session->epoch != links->skips + 1 || ahead >= MIRROR_RESTART_DISTANCE ||
        ahead < -MIRROR_LATE_DISTANCE) {
        *session = (struct mirror_session){session->id, sequence + 1, 0, links->skips + 1};
    } else if (ahead >= 0) {
        if (ahead)
            count_gap(links, frame, (uint32_t)ahead);
        session->missing = ROCE_MIN(session->missing + (uint32_t)ahead, MIRROR_LATE_DISTANCE);
        session->next = sequence + 1;
    } else if (ahead < -1 && session->missing) {
        session->missing--;
        links->mirror_drops.count--;
    }
}

void links_on_mirror_run(struct links *links, const struct roce_frame *frame, uint64_t counted,
                         struct mirror_run run)
{
    struct mirror_session *session = session_of(links, run.session);
    /* Frames that a filter took out leave gaps too, so no gap across one counts. */
    uint64_t filtered = frame->number - counted;

    links->skips += filtered != links->filtered && !links->shares_stream;
    links->filtered = filtered;
    if (!session) {
        links->over_limit[ROCE_LIMIT_ERSPAN] += run.frames;
        return;
    }
    session->id = run.session;
    do {
        follow(links, session, frame++, run.sequence++);
    } while (--run.frames && session->next != run.sequence);
    session->next += run.frames;
}
