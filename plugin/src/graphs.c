/*
 * The HTML report: printed for -z roce,graphs, and opened in a browser from the GUI. Its graphs
 * need series, which are too dear to gather for every file that is opened, so the frames go to a
 * second engine when a page is asked for.
 */
#include <errno.h>
#include <stdlib.h>

#include <glib/gstdio.h>

#include "ends.h"
#include "frame.h"
#include "registry.h"
#include "report/series.h"
#include "result.h"
#include "taps.h"

#include <epan/epan_dissect.h>
#include <epan/funnel.h>
#include <epan/plugin_if.h>
#include <wsutil/report_message.h>

struct graphs {
    struct roce_selection selection;
    struct preferences preferences;
    struct roce_engine *engine; /* NULL until the first frame */
    struct roce_series *series;
    bool out_of_memory;
    uint32_t last_frame;
    uint32_t chosen_frame; /* or 0 */
    roce_flow chosen_flow; /* that frame's, in this engine */
};

static const char *command;
static GSList *written_paths;

static void complain(const char *problem)
{
    report_failure(PROTOCOL_NAME " cannot draw the graphs: %s.", problem);
}

/* tshark has read its preferences only by the first frame. */
static bool begin(struct graphs *graphs)
{
    graphs->preferences = preferences_read();
    graphs->engine = session_new_engine(&graphs->preferences);
    graphs->series =
        roce_series_create(ROCE_SERIES_PACKETS, &graphs->selection, &graphs->preferences.decode);
    graphs->out_of_memory = !graphs->engine || !graphs->series ||
                            !roce_series_subscribe(graphs->series, graphs->engine);
    return !graphs->out_of_memory;
}

static bool is_ready(struct graphs *graphs)
{
    return !graphs->out_of_memory && (graphs->engine || begin(graphs));
}

static void end(void *context)
{
    struct graphs *graphs = context;

    roce_series_destroy(graphs->series);
    roce_engine_destroy(graphs->engine);
    g_free(graphs);
}

static tap_packet_status feed(void *context, packet_info *pinfo, epan_dissect_t *dissection,
                              const void *data G_GNUC_UNUSED, tap_flags_t flags G_GNUC_UNUSED)
{
    struct graphs *graphs = context;
    struct roce_frame frame;
    struct roce_packet packet;
    struct roce_verdict verdict;

    graphs->last_frame = pinfo->num;
    if (!is_ready(graphs) || !frame_from_wireshark(dissection->tvb, pinfo, &frame))
        return TAP_PACKET_DONT_REDRAW;
    roce_decode(&graphs->preferences.decode, &frame, &packet);
    roce_engine_feed(graphs->engine, &packet, &verdict);
    if (pinfo->num == graphs->chosen_frame)
        graphs->chosen_flow = verdict.flow;
    return TAP_PACKET_DONT_REDRAW;
}

/* Wireshark's own tap has every frame. Frees `graphs` when it fails, or the listener is removed. */
static bool listen_for(struct graphs *graphs, tap_draw_cb draw)
{
    GString *error = register_tap_listener("frame", graphs, NULL, TL_REQUIRES_ERROR_PACKETS, NULL,
                                           feed, draw, end);

    if (!error)
        return true;
    complain(error->str);
    g_string_free(error, true);
    end(graphs);
    return false;
}

/* NULL, or why there is no page. */
static const char *write_page(struct graphs *graphs, FILE *file)
{
    static struct roce_printer printer;
    struct result result;

    if (!is_ready(graphs))
        return "memory ran out";
    roce_engine_finish(graphs->engine);
    if (!result_take(&result, graphs->engine, graphs->preferences.link_speed))
        return "memory ran out";

    struct roce_report report =
        result_report(&result, graphs->engine, &graphs->preferences, &graphs->selection);
    bool has_match = report.scope.connection_count || !roce_selection_narrows(&graphs->selection);

    roce_printer_to_file(&printer, file);
    if (has_match) {
        roce_series_finish(graphs->series, &report.scope);
        roce_report_html(&printer, &report, graphs->series);
    }
    result_free(&result);
    if (!has_match)
        return "the capture has no such connection";
    return roce_printer_flush(&printer) ? NULL : g_strerror(printer.error);
}

static void print_page(void *graphs)
{
    const char *problem = write_page(graphs, stdout);

    if (problem)
        complain(problem);
}

static bool start(const char *argument, void *context G_GNUC_UNUSED)
{
    const char *rest = argument + strlen(command);
    guint64 number = 0;

    if (*rest &&
        (*rest != ',' || !g_ascii_string_to_unsigned(rest + 1, 10, 1, UINT32_MAX, &number, NULL))) {
        report_failure("invalid -z argument \"%s\"; it must be %s or %s,CONNECTION", argument,
                       command, command);
        return false;
    }

    struct graphs *graphs = g_new0(struct graphs, 1);

    graphs->selection.numbers[0] = (uint32_t)number;
    graphs->selection.number_count = number != 0;
    return listen_for(graphs, print_page);
}

static void start_or_exit(const char *argument, void *context)
{
    if (!start(argument, context))
        exit(EXIT_FAILURE);
}

/* By its ends, since under a read filter the second engine may number it otherwise. */
static void select_connection(struct graphs *graphs, uint32_t frame_number)
{
    const struct ends *ends = ends_of(session_record_numbered(frame_number));
    struct roce_selection *selection = &graphs->selection;

    for (size_t i = 0; ends && i < ROCE_COUNT(ends->at); i++) {
        if (ends->at[i].number >= 0)
            selection->qps[selection->qp_count++] =
                (struct roce_qp_name){true, ends->at[i].address, (uint32_t)ends->at[i].number};
    }
    graphs->chosen_frame = frame_number;
}

/* The browser reads the file when it likes, so that stays until Wireshark ends. */
static const char *save_page(struct graphs *graphs)
{
    GError *error = NULL;
    char *path;
    int descriptor = g_file_open_tmp(PROTOCOL_NAME "-XXXXXX.html", &path, &error);

    if (descriptor < 0) {
        complain(error->message);
        g_error_free(error);
        return NULL;
    }
    written_paths = g_slist_prepend(written_paths, path);

    FILE *file = fdopen(descriptor, "w");
    const char *problem = file ? write_page(graphs, file) : g_strerror(errno);

    if (!file)
        g_close(descriptor, NULL);
    else if (fclose(file) != 0 && !problem)
        problem = g_strerror(errno);
    if (problem)
        complain(problem);
    return problem ? NULL : path;
}

static void remove_page(void *path)
{
    g_remove(path);
    g_free(path);
}

static void remove_pages(void)
{
    g_slist_free_full(g_steal_pointer(&written_paths), remove_page);
}

static void show_page(struct graphs *graphs, const funnel_ops_t *gui)
{
    const char *path = save_page(graphs);

    if (!path)
        return;

    uint32_t number = roce_engine_connection_number(graphs->engine, graphs->chosen_flow);
    char *file = g_filename_to_uri(path, NULL, NULL);
    char *url = file && number ? g_strdup_printf("%s#connection=%u", file, number) : g_strdup(file);

    if (!url || !gui->browser_open_url(url))
        report_failure(PROTOCOL_NAME " found no browser to open the graphs. They are in %s until "
                                     "Wireshark ends.",
                       path);
    g_free(url);
    g_free(file);
}

static void open_browser(void *context G_GNUC_UNUSED)
{
    const funnel_ops_t *gui = funnel_get_funnel_ops();
    ws_info_t *info = NULL;

    plugin_if_get_ws_info(&info);
    if (!info || info->cf_state != FILE_READ_DONE || !info->cf_count) {
        complain("open a capture, or stop the one that is running");
        return;
    }

    struct graphs *graphs = g_new0(struct graphs, 1);
    uint32_t frame_count = info->cf_count;

    select_connection(graphs, info->cf_framenr);
    if (!listen_for(graphs, NULL))
        return;
    gui->retap_packets(gui->ops_id);
    if (graphs->last_frame < frame_count)
        complain("Wireshark stopped reading before the last frame");
    else
        show_page(graphs, gui);
    remove_tap_listener(graphs);
}

void graphs_register(void)
{
    static stat_tap_ui option = {.group = REGISTER_STAT_GROUP_GENERIC,
                                 .tap_init_cb = STAT_HANDLER(start_or_exit, start)};

    option.cli_string = command = registry_name("roce,graphs");
    register_stat_tap_ui(&option, NULL);
    register_shutdown_routine(remove_pages);
    funnel_register_menu("RDMA Graphs", REGISTER_PACKET_STAT_GROUP_UNSORTED, open_browser, NULL,
                         NULL, false);
}
