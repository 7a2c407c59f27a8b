/* The report of `rocescope report`: printed for -z roce,report, and in a window of the GUI. */
#include <stdlib.h>

#include "dissect.h"
#include "registry.h"
#include "report/report.h"
#include "result.h"
#include "taps.h"

#include <epan/funnel.h>
#include <wsutil/report_message.h>

typedef void report_writer(struct roce_printer *printer, const struct roce_report *report);

struct format {
    const char *suffix; /* of the -z argument */
    report_writer *write;
};

static struct format formats[] = {
    {"", roce_report_text},
    {",text", roce_report_text},
    {",json", roce_report_json},
};

static const char *command;

/* NULL, or why there is no report. */
static const char *write_report(FILE *file, report_writer *write)
{
    static const struct roce_selection everything;
    static struct roce_printer printer;
    const struct preferences *preferences = session_preferences();
    const struct roce_engine *engine = session_engine();

    if (!engine)
        return "no capture is open, or the preference \"analyze\" is off";
    session_conclude();

    struct result result;

    if (!result_take(&result, engine, preferences->link_speed))
        return "memory ran out";

    struct roce_report report = result_report(&result, engine, preferences, &everything);

    roce_printer_to_file(&printer, file);
    write(&printer, &report);
    result_free(&result);
    return roce_printer_flush(&printer) ? NULL : g_strerror(printer.error);
}

static bool report_to(FILE *file, report_writer *write)
{
    const char *problem = write_report(file, write);

    if (problem)
        report_failure(PROTOCOL_NAME " cannot write the report: %s.", problem);
    return !problem;
}

static void print_report(void *format)
{
    report_to(stdout, ((const struct format *)format)->write);
}

static bool listen_for(struct format *format)
{
    GString *error = register_tap_listener(dissect_tap_name(), format, NULL, TL_REQUIRES_NOTHING,
                                           NULL, NULL, print_report, NULL);

    if (!error)
        return true;
    report_failure("-z %s: %s", command, error->str);
    g_string_free(error, true);
    return false;
}

static bool start(const char *argument, void *context G_GNUC_UNUSED)
{
    for (size_t i = 0; i < ROCE_COUNT(formats); i++) {
        if (strcmp(argument + strlen(command), formats[i].suffix) == 0)
            return listen_for(&formats[i]);
    }
    report_failure("invalid -z argument \"%s\"; it must be %s or %s,json", argument, command,
                   command);
    return false;
}

static void start_or_exit(const char *argument, void *context)
{
    if (!start(argument, context))
        exit(EXIT_FAILURE);
}

static void open_window(void *context G_GNUC_UNUSED)
{
    const funnel_ops_t *gui = funnel_get_funnel_ops();
    char *text = NULL;
    size_t size;
    FILE *file = open_memstream(&text, &size);

    if (!file)
        return;

    bool written = report_to(file, roce_report_text);

    if (fclose(file) == 0 && written)
        gui->set_text(gui->new_text_window(gui->ops_id, "RDMA Report"), text);
    free(text);
}

void report_register(void)
{
    static stat_tap_ui option = {.group = REGISTER_STAT_GROUP_GENERIC,
                                 .tap_init_cb = STAT_HANDLER(start_or_exit, start)};

    option.cli_string = command = registry_name("roce,report");
    register_stat_tap_ui(&option, NULL);
    funnel_register_menu("RDMA Report", REGISTER_PACKET_STAT_GROUP_UNSORTED, open_window, NULL,
                         NULL, false);
}
