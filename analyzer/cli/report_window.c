#include "report_window.h"

static void note_occurrence(void *window, const struct roce_event *event)
{
    roce_window_note(window, event->occurrence);
}

static void introduce(struct report_window *window, uint16_t index)
{
    const struct roce_interface *interface =
        &roce_pipeline_interfaces(window->pipeline->stages)[index];
    window->is_introduced[index] = true;
    roce_engine_set_link(window->engine, index, interface->local_index);
    if (interface->bits_per_second)
        roce_engine_set_link_speed(window->engine, index, interface->bits_per_second);
}

static void on_packet(void *context, const struct roce_packet *packet,
                      const struct roce_verdict *whole)
{
    struct report_window *window = context;
    const struct roce_frame *frame = &packet->frame;
    if (!window->is_placed) {
        struct span span = window_span(&window->pipeline->settings->window, frame->time_ns);
        roce_window_place(window->window, span.from_ns, span.to_ns);
        window->is_placed = true;
    }
    if (!roce_window_holds(window->window, frame->time_ns))
        return;
    if (!window->is_introduced[frame->interface])
        introduce(window, frame->interface);
    roce_window_feed(window->window, packet, whole);
}

static bool has_memory(void *context)
{
    return !roce_engine_out_of_memory(((struct report_window *)context)->engine);
}

bool report_window_open(struct report_window *window, struct pipeline *pipeline,
                        struct pipeline_hooks *hooks)
{
    *hooks = (struct pipeline_hooks){window, on_packet, .between_batches = has_memory};
    window->pipeline = pipeline;
    window->engine = pipeline->companion = roce_engine_create(&pipeline->settings->engine);
    window->window = window->engine ? roce_window_new(window->engine) : NULL;
    if (!window->window)
        return false;
    roce_engine_subscribe(pipeline->engine,
                          &(struct roce_subscriber){ROCE_EVENT_BIT(ROCE_EVENT_OCCURRENCE),
                                                    note_occurrence, window->window});
    return true;
}

void report_window_close(struct report_window *window)
{
    roce_window_free(window->window);
    if (window->engine)
        roce_engine_destroy(window->engine);
    *window = (struct report_window){0};
}

/* A silence inside the capture is worth a report, but a window beside it is a slip. */
static bool lies_in_capture(const struct roce_window_view *view)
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

bool report_window_conclude(struct report_window *window, const struct roce_snapshot *whole,
                            struct roce_scope *scope)
{
    struct pipeline *pipeline = window->pipeline;

    roce_engine_set_capture_drops(window->engine, roce_pipeline_drops(pipeline->stages));
    roce_engine_finish(window->engine);
    pipeline->inputs.out_of_memory |= roce_engine_out_of_memory(window->engine);
    if (!roce_window_conclude(window->window, pipeline->engine, whole,
                              &pipeline->settings->selection, scope)) {
        fail("out of memory");
        return false;
    }
    if (lies_in_capture(scope->window))
        return true;
    pipeline_conclude(pipeline); /* the reason may be that the capture ended early */
    return false;
}
