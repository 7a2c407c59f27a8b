/* Reading an open tap, and following what becomes of its interface. */
#include "tap.h"

#include <errno.h>
#include <string.h>

#include "base/macros.h"
#include "base/prefetch.h"
#include "base/time.h"
#include "device.h"

/* A block's timer may run twice before it is handed over, and be late on a busy host. */
#define IN_KERNEL_NS (ROCE_MILLISECOND * ROCE_TAP_BLOCK_MS * 5)

/* More than a crystal drifts between two checks. */
#define DRIFT_NS 200000

/* Frames follow each other in the kernel's ring, and another core has just written them. */
#define PREFETCH_LEAD 4096

struct filling {
    struct roce_tap *tap;
    struct roce_run *run;
    size_t used; /* of its chunk */
};

/* The kernel takes its block back when the last frame in it has been seen, so this copies. */
static void take_frame(u_char *context, const struct pcap_pkthdr *header, const u_char *bytes)
{
    struct filling *filling = (struct filling *)context;
    const struct roce_tap *tap = filling->tap;
    struct roce_run *run = filling->run;
    int64_t time_ns = header->ts.tv_sec * ROCE_SECOND + header->ts.tv_usec * tap->ns_per_tick;
    uint32_t length = ROCE_MIN(header->caplen, tap->status.interface.snap_length);

    if (time_ns < tap->joined_ns)
        return;
    roce_prefetch_range(bytes + PREFETCH_LEAD,
                        ROCE_MIN(length + 2 * ROCE_CACHE_LINE, PREFETCH_LEAD));
    run->frames[run->count++] = (struct roce_frame){
        .data = memcpy(run->chunk->data + filling->used, bytes, length),
        .time_ns = ROCE_MIN(time_ns, ROCE_TIME_MAX),
        .captured_length = length,
        .wire_length = ROCE_MAX(header->len, length),
        .link_type = tap->status.interface.link_type,
        .interface = tap->status.interface.index,
    };
    filling->used += length;
}

/* Returns whether it took all that there was. */
static bool fill(struct roce_tap *tap, struct roce_run *run)
{
    struct filling filling = {tap, run, 0};
    while (tap->pcap && !tap->failed) {
        size_t sure_to_fit = (run->chunk->size - filling.used) / tap->status.interface.snap_length;
        size_t room = ROCE_MIN(sure_to_fit, ROCE_RUN_FRAMES - run->count);
        if (room == 0 || filling.used >= ROCE_BATCH_BYTES)
            return false;

        errno = 0;
        int count = pcap_dispatch(tap->pcap, (int)room, take_frame, (u_char *)&filling);
        /* libpcap's RDMA devices call it an error that nothing is ready. */
        tap->failed = count < 0 && errno != EAGAIN;
        if (count <= 0)
            break;
    }
    return true;
}

/* No frame is read before it arrives, so the newest that one has ever looked is nearest the truth.
 */
static void follow_clock(struct roce_tap *tap, int64_t frame_ns)
{
    int64_t skew_ns = frame_ns - roce_wall_time();
    bool was_set_back = frame_ns < tap->settled_ns - ROCE_SECOND;
    if (!tap->skew_known || was_set_back || skew_ns > tap->skew_ns)
        tap->skew_ns = skew_ns;
    tap->skew_known = true;
}

void roce_tap_read(struct roce_tap *tap, struct roce_run *run)
{
    int64_t began_ns = roce_wall_time();
    run->count = 0;
    tap->has_more = !fill(tap, run);

    if (run->count > 0) {
        int64_t last_ns = run->frames[run->count - 1].time_ns;
        if (tap->runs_free)
            follow_clock(tap, last_ns);
        tap->settled_ns = last_ns;
        tap->joined_ns = 0;
    }
    if (!tap->has_more) {
        int64_t quiet_ns = began_ns + tap->skew_ns - IN_KERNEL_NS;
        tap->settled_ns = run->count > 0 ? ROCE_MAX(tap->settled_ns, quiet_ns) : quiet_ns;
    }
}

int roce_tap_descriptor(const struct roce_tap *tap)
{
    return tap->pcap && !tap->failed ? pcap_get_selectable_fd(tap->pcap) : -1;
}

int64_t roce_tap_now(const struct roce_tap *tap)
{
    return roce_wall_time() + tap->skew_ns;
}

/* libpcap's counts wrap at 32 bits, and an interface's start again when it is made anew. */
static uint32_t growth(uint32_t before, uint32_t now)
{
    return now - before <= INT32_MAX ? now - before : 0;
}

static void count_drops(struct roce_tap *tap)
{
    struct roce_live_interface *status = &tap->status;
    struct pcap_stat counted;
    if (!tap->pcap || pcap_stats(tap->pcap, &counted) != 0)
        return;
    status->kernel_drops += growth(tap->counted.ps_drop, counted.ps_drop);
    if (tap->share == 0)
        status->interface_drops += growth(tap->counted.ps_ifdrop, counted.ps_ifdrop);
    status->interface.drops = status->kernel_drops + status->interface_drops;
    tap->counted = counted;
}

static void let_go(struct roce_tap *tap)
{
    if (tap->pcap)
        pcap_close(tap->pcap);
    tap->pcap = NULL;
}

static bool reopen(struct roce_tap *tap)
{
    struct roce_capture_error error;
    let_go(tap);
    if (roce_tap_activate(tap, &error))
        return true;
    snprintf(tap->status.problem, sizeof tap->status.problem, "%.*s",
             (int)sizeof tap->status.problem - 1, error.message);
    return false;
}

static enum roce_link_state follow_interface(struct roce_tap *tap)
{
    struct roce_device_facts facts = roce_device_inspect(tap->name);
    if (facts.bits_per_second)
        tap->status.interface.bits_per_second = facts.bits_per_second;
    /* A fanout group cannot move to another interface, and its id is taken until all have left. */
    if (facts.index != tap->device_index && tap->share_count > 1 && tap->failed)
        let_go(tap);
    if (!facts.index)
        return ROCE_LINK_VANISHED;
    if (tap->pcap && facts.index == tap->device_index)
        return facts.state;

    /* Another interface has the name now. */
    if (facts.state != ROCE_LINK_UP)
        return ROCE_LINK_DOWN;
    bool moved = tap->pcap && tap->share_count == 1 && roce_tap_rebind(tap, facts.index);
    return moved || reopen(tap) ? ROCE_LINK_UP : ROCE_LINK_DOWN;
}

/* Of any other device, only a failed read tells. */
static enum roce_link_state follow_device(struct roce_tap *tap)
{
    return (tap->pcap && !tap->failed) || reopen(tap) ? ROCE_LINK_UP : ROCE_LINK_VANISHED;
}

void roce_tap_check(struct roce_tap *tap)
{
    count_drops(tap);
    tap->status.problem[0] = '\0';
    tap->status.state = tap->device_index ? follow_interface(tap) : follow_device(tap);
    tap->failed = tap->failed && tap->status.state != ROCE_LINK_UP;
    if (tap->skew_known)
        tap->skew_ns -= DRIFT_NS;
}
