/* Pause timers for each sender and priority, and which traffic they hold up. */
#ifndef ENGINE_PAUSES_H
#define ENGINE_PAUSES_H

#include "engine/snapshot.h"
#include "half.h"

#define PAUSE_ROWS_MAX   16384
#define STATIONS_MAX     262144
#define RECENT_STRETCHES 16
#define SERVICE_LEVELS   16 /* a half's priority is an InfiniBand SL or an Ethernet priority */

/* XOFFs in a row on a link of unknown speed, where it is not known when a timer ran out. */
struct xoff_run {
    uint64_t frames;
    uint64_t frame;
    int64_t start_ns;
    int64_t end_ns;
    uint64_t top_speed; /* of a link on which no timer ran out before the next XOFF */
};

struct pause_timer {
    struct roce_pause_row row;
    uint16_t interface;
    uint16_t last_quanta;
    bool on_data_frames; /* its source MAC is also that of a host or router */
    bool stretch_open;   /* and not yet judged */
    bool speed_missing;
    uint8_t stretch_index;
    uint64_t first_frame;
    int64_t first_ns;
    uint64_t stretch_frame; /* a stretch is a pause without a break, however often renewed */
    uint64_t stretch_xoffs;
    int64_t start_ns;
    int64_t until_ns;
    struct sighting ignored;
    uint64_t ignored_xoff_frame;
    int64_t ignored_longest_ns; /* after the XOFF */
    struct xoff_run run;
    struct xoff_run longest_run;
};

struct stretch {
    struct pause_timer *timer;
    int64_t start_ns;
    int64_t end_ns;
};

struct interface {
    uint64_t speed;
    uint16_t partner; /* which carries the other direction, plus one */
    bool both_ways;
};

struct pauses {
    int64_t until_ns[SERVICE_LEVELS]; /* when the last timer of any sender ends */
    struct stretch recent[ROCE_PRIORITIES + 1][RECENT_STRETCHES];
    uint8_t recent_count[ROCE_PRIORITIES + 1];
    uint16_t untimed; /* the priorities that were paused on a link of unknown speed */
    struct slab timers;
    struct table timer_index;
    struct slab stations; /* the MAC addresses on RDMA frames */
    struct table station_index;
    struct interface interfaces[ROCE_MAX_INTERFACES];
};

static inline bool pauses_since(const struct pauses *pauses, uint8_t priority, int64_t time_ns)
{
    return pauses->until_ns[priority % SERVICE_LEVELS] > time_ns;
}

/* pauses.c */
bool pauses_init(struct pauses *pauses);
void pauses_destroy(struct pauses *pauses);
void pauses_feed(struct step *step);
void pauses_note_station(struct roce_engine *engine, uint64_t mac);
void pauses_note_interfaces(struct pauses *pauses, uint16_t one_way, uint16_t other_way);

/* Judges the stretches that ended before `now_ns`. */
void pauses_conclude(struct roce_engine *engine, int64_t now_ns);
struct roce_pause_row pauses_row(const struct roce_engine *engine, const struct pause_timer *timer);

/* paused_traffic.c */
bool pause_direction_known(const struct roce_engine *engine, const struct pause_timer *timer);

/* For how long between two of its packets a half was told to wait. */
int64_t pauses_overlap(const struct roce_engine *engine, const struct half *half, int64_t from_ns,
                       int64_t to_ns);

/* A storm that began while the half was sending, and that it has not been seen after. */
bool pauses_storm_silenced(const struct roce_engine *engine, const struct half *half);

/* Books the pauses since the requester's last packet, and whether this one defies any. */
void pauses_hold_up(struct step *step, struct half *requester, const struct half *sender,
                    bool busy);

#endif
