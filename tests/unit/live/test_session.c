/* The session's interface, on a file. */
#include <criterion/criterion.h>
#include <poll.h>

#include "live/session.h"

static const char *const lossy[] = {PCAPS "/lab/many_qps_drops.receiver-side.pcap.zst"};

static struct roce_session *read_through(size_t recent_bytes)
{
    struct roce_session_options options = {
        .paths = lossy, .path_count = 1, .recent_bytes = recent_bytes};
    struct roce_capture_error error;
    roce_engine_default_options(&options.engine);

    struct roce_session *session = roce_session_open(&options, &error);
    cr_assert(session && roce_session_start(session, &error), "%s", error.message);
    poll(&(struct pollfd){.fd = roce_session_descriptor(session), .events = POLLIN}, 1, -1);
    return session;
}

Test(session, the_ring_keeps_the_newest_frames_intact)
{
    struct roce_session *ample = read_through(64 << 20);
    struct roce_recording *all = roce_session_recent(ample, &(struct roce_recent_query){0});

    for (size_t size = 4001; size < 200000; size *= 3) {
        struct roce_session *session = read_through(size);
        struct roce_recording *last = roce_session_recent(session, &(struct roce_recent_query){0});
        roce_session_close(session);

        cr_assert(last->count > 0 && last->count < all->count);
        for (size_t i = 0; i < last->count; i++) {
            const struct roce_frame *kept = &last->frames[i].frame;
            const struct roce_frame *whole = &all->frames[all->count - last->count + i].frame;
            cr_assert_eq(kept->number, whole->number);
            cr_assert_eq(kept->captured_length, whole->captured_length);
            cr_assert_arr_eq(kept->data, whole->data, whole->captured_length);
        }
        roce_recording_free(last);
    }
    roce_recording_free(all);
    roce_session_close(ample);
}

Test(session, frames_are_picked_by_flow_and_number)
{
    struct roce_session *session = read_through(64 << 20);
    struct roce_view *view = roce_session_view(session, ROCE_VIEW_CONNECTIONS);
    struct roce_connection connection;
    roce_snapshot_connection(view->snapshot, 1, &connection);

    struct roce_recent_query query = {.flows = {connection.flows[0], connection.flows[1]}};
    struct roce_recording *recording = roce_session_recent(session, &query);
    cr_assert_eq(recording->count, roce_connection_counters(&connection).packets);
    roce_recording_free(recording);

    query = (struct roce_recent_query){.first_frame = 10, .last_frame = 20, .limit = 4};
    recording = roce_session_recent(session, &query);
    cr_assert_eq(recording->count, 4);
    cr_assert_eq(recording->frames[0].frame.number, 17);
    roce_recording_free(recording);
    roce_view_free(view);
    roce_session_close(session);
}

Test(session, a_reset_forgets_everything_but_a_view_does_not)
{
    struct roce_session *session = read_through(1 << 20);
    struct roce_view *before = roce_session_view(session, ROCE_VIEW_CONNECTIONS);
    struct roce_occurrence event;
    uint64_t cursor = 0;
    cr_assert_eq(roce_session_events(session, &cursor, &event, 1), 1);

    cr_assert(roce_session_reset(session));
    struct roce_view *after = roce_session_view(session, ROCE_VIEW_CONNECTIONS);
    struct roce_recording *recording = roce_session_recent(session, &(struct roce_recent_query){0});
    cr_assert_eq(roce_session_events(session, &cursor, &event, 1), 0);
    roce_session_close(session);

    cr_assert_eq(recording->count, 0);
    cr_assert_eq(after->status.resets, 1);
    cr_assert_eq(after->status.packets + after->snapshot->connection_count, 0);
    cr_assert_eq(before->status.state, ROCE_SESSION_ENDED);
    cr_assert_eq(before->status.packets, before->snapshot->capture.packets);
    cr_assert_str_eq(before->inputs.files[0].name, lossy[0]);
    roce_recording_free(recording);
    roce_view_free(before);
    roce_view_free(after);
}
