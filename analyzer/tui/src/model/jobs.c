#include "model/jobs.h"

#include <stdarg.h>
#include <strings.h>

#include "capture/output.h"
#include "draw/wording.h"

void notice_set(struct notice *notice, bool failed, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(notice->text, sizeof notice->text, format, arguments);
    va_end(arguments);
    notice->failed = failed;
}

static void write_report(const struct roce_view *view, const char *path, struct notice *outcome)
{
    static const struct roce_selection everything;
    struct roce_report report = {.scope = roce_scope_of(view->fabric->snapshot, &everything),
                                 .fabric = view->fabric,
                                 .inputs = view->inputs};
    const char *suffix = strrchr(path, '.');
    struct roce_capture_error error;
    struct roce_printer printer;

    struct roce_output *output = roce_output_open(path, &error);
    if (!output) {
        notice_set(outcome, true, "%s", error.message);
        return;
    }
    roce_printer_to_file(&printer, roce_output_stream(output));
    if (suffix && strcasecmp(suffix, ".json") == 0)
        roce_report_json(&printer, &report);
    else
        roce_report_text(&printer, &report);

    if (!roce_printer_flush(&printer)) {
        roce_output_discard(output);
        notice_set(outcome, true, "cannot write %s: %s", path, strerror(printer.error));
    } else if (!roce_output_commit(output, &error)) {
        notice_set(outcome, true, "%s", error.message);
    } else {
        notice_set(outcome, false, "Saved the report as %s", path);
    }
}

static void save_report(const struct job *job, struct roce_session *session, struct notice *outcome)
{
    struct roce_view *view = roce_session_view(session, ROCE_VIEW_CONNECTIONS);
    if (view)
        write_report(view, job->path, outcome);
    roce_view_free(view);
}

static void save_packets(const struct job *job, struct roce_session *session,
                         struct notice *outcome)
{
    struct roce_recent_query query = {.flows = {job->flows[0], job->flows[1]}};
    struct roce_recording *recording = roce_session_recent(session, &query);
    struct roce_capture_error error;

    if (!recording)
        return;
    if (recording->count == 0)
        notice_set(outcome, true, "There are no recent packets to save");
    else if (!roce_recording_save(recording, job->path, "Saved from rocescope top", &error))
        notice_set(outcome, true, "%s", error.message);
    else
        notice_set(outcome, false, "Saved %s as %s", roce_plural(recording->count, "packet").text,
                   job->path);
    roce_recording_free(recording);
}

static void reset(const struct job *job, struct roce_session *session, struct notice *outcome)
{
    (void)job;
    if (roce_session_reset(session))
        notice_set(outcome, false, "The statistics start again");
}

void job_run(const struct job *job, struct roce_session *session, struct notice *outcome)
{
    static void (*const runners[])(const struct job *, struct roce_session *, struct notice *) = {
        [JOB_RESET] = reset,
        [JOB_SAVE_REPORT] = save_report,
        [JOB_SAVE_PACKETS] = save_packets,
    };
    notice_set(outcome, true, "Out of memory");
    runners[job->kind](job, session, outcome);
}
