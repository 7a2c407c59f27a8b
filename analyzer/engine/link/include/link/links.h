/*
 * The state of a capture point's links: pause timers, DCBX, and a mirror's sequence numbers. These
 * belong to no pair of hosts, so one stage follows them for all shards, in the order of the frames.
 */
#ifndef LINK_LINKS_H
#define LINK_LINKS_H

#include "base/array.h"
#include "engine/snapshot.h"
#include "link/agents.h"
#include "link/probe.h"
#include "link/timeline.h"
#include "store/sighting.h"
#include "store/slab.h"
#include "store/table.h"

/* XOFFs in a row on a link of unknown speed, where it is not known when a timer ran out. */
struct xoff_run {
    uint64_t frames;
    uint64_t frame;
    int64_t start_ns;
    int64_t end_ns;
    uint64_t top_speed; /* of a link on which no timer ran out before the next XOFF */
};

/* One sender's pauses of one priority on one link. */
struct pause_timer {
    struct roce_pause_row row;
    struct stretch stretch; /* the last one */
    int64_t until_ns;
    uint64_t stretch_xoffs;
    uint8_t place;     /* of the stretch in the timeline */
    bool stretch_open; /* the listener has not yet heard of its end */
    bool speed_missing;
    uint16_t last_quanta;
    uint64_t first_frame;
    int64_t first_ns;
    struct xoff_run run;
    struct xoff_run longest_run;
};

/* A pause frame that a copy may yet follow. */
struct pause_frame {
    uint64_t source;
    struct roce_pause pause;
    uint16_t interface;
    int64_t time_ns;
    uint64_t frame; /* 0 once it has been copied */
};

struct mirror_session {
    uint32_t id;
    uint32_t next;
    uint32_t missing; /* that may yet arrive late */
    uint32_t epoch;   /* 0 in a free entry */
};

/* Frames in a row from one mirror session, with sequence numbers in a row. */
struct mirror_run {
    uint32_t session;
    uint32_t sequence;
    uint32_t frames;
};

struct link_listener {
    void *context;
    void (*on_pause)(void *context, const struct roce_pause_event *pause);
    void (*on_stretch_end)(void *context, const struct pause_timer *timer);
};

struct links {
    const struct roce_engine_options *options;
    struct link_listener listener;
    struct timeline timeline;
    struct roce_array *changes; /* where to list the timeline's, or NULL */
    uint64_t over_limit[ROCE_LIMIT_COUNT];
    bool out_of_memory;

    struct roce_clock_faults clock;
    uint64_t speeds[ROCE_MAX_INTERFACES];
    uint16_t link_of_interface[ROCE_MAX_INTERFACES];
    bool has_data[ROCE_MAX_INTERFACES]; /* by link */
    struct slab stations;               /* the MAC addresses on data frames */
    struct table station_index;

    uint64_t pause_frames;
    struct pause_frame last_pauses[RECENT_PAUSE_FRAMES];
    uint64_t paused_links[ROCE_PRIORITIES + 1]; /* for each priority, a set of those with an XOFF */
    uint16_t untimed; /* the priorities that were paused on a link of unknown speed */
    uint8_t stretch_count[ROCE_PRIORITIES + 1];
    struct slab timers;
    struct table timer_index;

    size_t dcbx_count;
    struct roce_dcbx_row dcbx[DCBX_PARTNERS];

    struct probe probe;
    struct agents agents;

    struct mirror_session sessions[MIRROR_SESSIONS];
    struct sighting mirror_drops;
    uint64_t filtered;  /* frames that a filter has taken out */
    bool shares_stream; /* with other points, whose frames are not filtered out */
    uint32_t skips;     /* how often that number has changed */
};

/* links.c */
bool links_init(struct links *links, const struct roce_engine_options *options,
                struct link_listener listener);
void links_destroy(struct links *links);
void links_join_interface(struct links *links, uint16_t interface, uint16_t link);
void links_change(struct links *links, const struct timeline_change *change);
/* `mac` is on a data frame, or is 0 where the link type keeps none. */
void links_note_station(struct links *links, uint16_t interface, uint64_t mac);
bool links_have_station(const struct links *links, uint64_t mac);

/* pauses.c. `verdict` may be NULL. */
void links_on_pause(struct links *links, const struct roce_packet *packet,
                    struct roce_verdict *verdict);
/* Ends the stretches that ran out before `now_ns`. */
void links_advance(struct links *links, int64_t now_ns);

/* dcbx.c */
void links_on_lldp(struct links *links, const struct roce_packet *packet);

/* mirror.c. `frame` is the run's first, and `counted` frames were fed before it. */
void links_on_mirror_run(struct links *links, const struct roce_frame *frame, uint64_t counted,
                         struct mirror_run run);

#endif
