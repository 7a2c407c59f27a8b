#include "state.h"

/* A step beyond this is a session that was restarted. */
#define RESTART_DISTANCE (1 << 24)
#define LATE_DISTANCE    1024

static struct mirror_session *session_of(struct mirror *mirror, uint32_t id)
{
    for (unsigned i = 0; i < MIRROR_SESSIONS; i++) {
        struct mirror_session *session = &mirror->sessions[(id + i) % MIRROR_SESSIONS];

        if (!session->epoch || session->id == id)
            return session;
    }
    return NULL;
}

void mirror_observe(struct roce_engine *engine, const struct roce_packet *packet)
{
    struct mirror *mirror = &engine->mirror;
    struct mirror_session *session = session_of(mirror, packet->mirror_session);
    uint64_t *drops = &engine->capture.mirror_drops;

    /* Frames that a filter took out leave gaps too, so no gap across one counts. */
    uint64_t filtered = packet->frame.number - engine->capture.packets;

    mirror->skips += filtered != mirror->filtered;
    mirror->filtered = filtered;
    mirror->last = NULL;
    if (!session) {
        engine->capture.over_limit[ROCE_LIMIT_ERSPAN]++;
        return;
    }

    int32_t ahead = (int32_t)(packet->mirror_sequence - session->next);

    if (session->epoch != mirror->skips + 1 || ahead >= RESTART_DISTANCE ||
        ahead < -LATE_DISTANCE) {
        *session = (struct mirror_session){packet->mirror_session, packet->mirror_sequence + 1, 0,
                                           mirror->skips + 1};
    } else if (ahead >= 0) {
        if (ahead && !*drops) {
            mirror->first_gap_frame = packet->frame.number;
            mirror->first_gap_ns = packet->frame.time_ns;
        }
        *drops += (uint32_t)ahead;
        session->missing = ROCE_MIN(session->missing + (uint32_t)ahead, LATE_DISTANCE);
        session->next = packet->mirror_sequence + 1;
    } else if (ahead < -1 && session->missing) {
        session->missing--;
        --*drops;
    }
    if (session->next == packet->mirror_sequence + 1)
        mirror->last = session;
}
