#include "jobs.h"

#include "base/time.h"
#include "report/units.h"

/* An operation that seems whole may only be pausing, until another begins or this has passed. */
#define SETTLING_NS ROCE_SECOND

/* NULL if all the room is taken by jobs of this look. */
static struct job_tally *tally_of_job(struct job_counters *counters, const struct roce_job *job)
{
    struct job_tally *oldest = counters->jobs;

    for (struct job_tally *it = counters->jobs; it < counters->jobs + counters->job_count; it++) {
        if (it->pattern == job->pattern &&
            roce_address_equal(&it->first_host, &job->members->address))
            return it->look == counters->looks ? NULL : it;
        oldest = it->look < oldest->look ? it : oldest;
    }
    if (counters->job_count < MAX_JOBS)
        oldest = &counters->jobs[counters->job_count++];
    else if (oldest->look == counters->looks)
        return NULL;
    *oldest = (struct job_tally){job->pattern, job->members->address, .bus_rate = ROCE_UNKNOWN};
    return oldest;
}

static struct host_tally *tally_of_host(struct job_counters *counters,
                                        const struct roce_address *address)
{
    struct host_tally *oldest = counters->hosts;

    for (struct host_tally *it = counters->hosts; it < counters->hosts + counters->host_count;
         it++) {
        if (roce_address_equal(&it->address, address))
            return it;
        oldest = it->look < oldest->look ? it : oldest;
    }
    if (counters->host_count < MAX_JOB_HOSTS)
        oldest = &counters->hosts[counters->host_count++];
    else if (oldest->look == counters->looks)
        return NULL;
    *oldest = (struct host_tally){.address = *address};
    return oldest;
}

static void count_hosts(struct job_counters *counters, const struct roce_job *job,
                        const struct roce_operation *first, const struct roce_operation *end)
{
    for (uint32_t i = 0; i < job->member_count; i++) {
        struct host_tally *host =
            job->members[i].is_timed ? tally_of_host(counters, &job->members[i].address) : NULL;

        if (!host)
            continue;
        host->look = counters->looks;
        for (const struct roce_operation *it = first; it < end; it++) {
            host->operations += it->is_complete && it->turns[i].entered_ns;
            host->late_operations += it->turns[i].is_late;
            host->late_ns += it->turns[i].is_late ? (uint64_t)it->turns[i].late_ns : 0;
        }
    }
}

static void count_job(struct job_counters *counters, const struct roce_job *job, int64_t settled_ns)
{
    struct job_tally *tally = tally_of_job(counters, job);
    const struct roce_operation *first = job->operations;
    const struct roce_operation *end = first + job->operation_count;

    if (!tally)
        return;
    tally->look = counters->looks;
    end -= !end[-1].is_complete || end[-1].last_ns > settled_ns;
    while (first < end && first->first_entry_ns < tally->counted_ns)
        first++;
    for (const struct roce_operation *it = first; it < end; it++) {
        /* The points' clocks are fitted anew at each look, which moves all times a little. */
        tally->counted_ns = it->first_entry_ns + (it->last_ns - it->first_entry_ns) / 2 + 1;
        if (!it->is_complete)
            continue;
        roce_counts_add(&tally->durations, (uint64_t)it->duration_ns);
        tally->bytes += it->bytes;
        tally->bus_rate = it->bus_rate;
    }
    count_hosts(counters, job, first, end);
}

void roce_jobs_look(struct job_counters *counters, const struct roce_fabric *fabric, int64_t now_ns,
                    bool last)
{
    counters->looks++;
    for (size_t i = 0; i < fabric->job_count; i++)
        count_job(counters, &fabric->jobs[i], last ? INT64_MAX : now_ns - SETTLING_NS);
}

enum job_family {
    JOB_DURATIONS,
    JOB_BYTES,
    JOB_BUS_RATE,
    HOST_OPERATIONS,
    HOST_LATE_OPERATIONS,
    HOST_LATENESS,
    FAMILY_COUNT
};

static const struct {
    const char *name;
    const char *type;
    const char *help;
} families[FAMILY_COUNT] = {
    {"operation_duration_seconds", "histogram", "From the last rank's entry to the last byte"},
    {"operation_bytes_total", "counter", "Data that a job's ranks have sent"},
    {"operation_bus_bandwidth_bytes", "gauge", "Of a job's last operation, each second"},
    {"host_operations_total", "counter", "Operations that a host took part in"},
    {"host_late_operations_total", "counter", "Operations that a host entered late"},
    {"host_late_seconds_total", "counter", "How late a host was, summed"},
};

static void write_job(struct roce_printer *printer, enum job_family family,
                      const struct job_tally *job)
{
    struct roce_text host = roce_address_text(&job->first_host);
    struct roce_labels labels = {
        {{"pattern", roce_pattern_name(job->pattern)}, {"first_host", host.text}}};

    if (family == JOB_DURATIONS)
        roce_write_histogram(printer, families[family].name, labels, &job->durations);
    else if (family == JOB_BYTES)
        roce_prometheus_sample(printer, families[family].name, &labels, job->bytes);
    else if (job->bus_rate >= 0)
        roce_prometheus_sample(printer, families[family].name, &labels,
                               (uint64_t)job->bus_rate / 8);
}

static void write_host(struct roce_printer *printer, enum job_family family,
                       const struct host_tally *host)
{
    struct roce_text address = roce_address_text(&host->address);
    struct roce_labels labels = {{{"host", address.text}}};

    if (family == HOST_LATENESS)
        roce_prometheus_seconds(printer, families[family].name, &labels, host->late_ns);
    else
        roce_prometheus_sample(printer, families[family].name, &labels,
                               family == HOST_OPERATIONS ? host->operations
                                                         : host->late_operations);
}

void roce_jobs_write(struct roce_printer *printer, const struct job_counters *counters)
{
    for (enum job_family family = 0; family < FAMILY_COUNT; family++) {
        roce_prometheus_family(printer, families[family].name, families[family].type,
                               families[family].help);
        for (size_t i = 0; family < HOST_OPERATIONS && i < counters->job_count; i++)
            write_job(printer, family, &counters->jobs[i]);
        for (size_t i = 0; family >= HOST_OPERATIONS && i < counters->host_count; i++)
            write_host(printer, family, &counters->hosts[i]);
    }
}
