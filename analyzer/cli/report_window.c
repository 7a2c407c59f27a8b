#include "report_window.h"

#include "report/units.h"

static void note_occurrence(void *window, const struct roce_event *event)
{
    roce_window_note(window, event->occurrence);
}

bool report_window_open(struct report_window *window, struct roce_engine *whole,
                        const struct settings *settings)
{
    window->whole = whole;
    window->engine = roce_engine_create(&settings->engine);
    window->window = window->engine ? roce_window_new(window->engine) : NULL;
    return window->window && roce_engine_subscribe(whole, &(struct roce_subscriber){
                                                              ROCE_EVENT_BIT(ROCE_EVENT_OCCURRENCE),
                                                              note_occurrence, window->window});
}

void report_window_close(struct report_window *window)
{
    roce_window_free(window->window);
    if (window->engine)
        roce_engine_destroy(window->engine);
    *window = (struct report_window){0};
}

void report_window_place(struct report_window *window, struct span span)
{
    roce_window_place(window->window, span.from_ns, span.to_ns);
    window->is_placed = true;
}

static void introduce(struct report_window *window, const struct roce_interface *interface)
{
    window->is_introduced[interface->index] = true;
    roce_engine_set_link(window->engine, interface->index, interface->local_index);
    if (interface->bits_per_second)
        roce_engine_set_link_speed(window->engine, interface->index, interface->bits_per_second);
}

void report_window_feed(struct report_window *window, const struct roce_pipeline *pipeline,
                        const struct roce_packet *packet, const struct roce_verdict *whole)
{
    const struct roce_frame *frame = &packet->frame;

    if (!roce_window_holds(window->window, frame->time_ns))
        return;
    if (!window->is_introduced[frame->interface])
        introduce(window, &roce_pipeline_interfaces(pipeline)[frame->interface]);
    roce_window_feed(window->window, packet, whole);
}

bool report_window_conclude(struct report_window *window, uint64_t drops,
                            const struct roce_snapshot *whole,
                            const struct roce_selection *selection, struct roce_scope *scope)
{
    roce_engine_set_capture_drops(window->engine, drops);
    roce_engine_finish(window->engine);
    return roce_window_conclude(window->window, window->whole, whole, selection, scope);
}

bool report_window_lies_in_capture(const struct roce_window_view *view)
{
    const struct roce_capture_counts *whole = &view->whole;
    if (whole->packets == 0)
        fail("the capture has no packets to take a window of");
    else if (view->from_ns > view->to_ns)
        fail("--from is later than --to");
    else if (view->from_ns > whole->last_ns || view->to_ns < whole->first_ns)
        fail("the window lies outside the capture, which lasts %s from %s",
             roce_duration_text(whole->last_ns - whole->first_ns).text,
             roce_date_text(whole->first_ns).text);
    else
        return true;
    return false;
}
