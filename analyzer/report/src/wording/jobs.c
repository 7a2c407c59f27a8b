/* Jobs, stragglers and hangs in words. */
#include "base/end.h"
#include "wording/sentences.h"

struct roce_phrase roce_ranks_text(const struct roce_job_member *member)
{
    struct roce_phrase phrase = {"-"};

    for (uint32_t i = 0; i < member->rank_count; i++)
        phrase = roce_phrase("%s%s%d", i ? phrase.text : "", i ? "," : "", member->ranks[i]);
    return phrase;
}

struct roce_phrase roce_member_text(const struct roce_job_member *member)
{
    struct roce_text address = roce_address_text(&member->address);

    if (!member->rank_count)
        return roce_phrase("%s", address.text);
    return roce_phrase("%s (rank%s %s)", address.text, member->rank_count > 1 ? "s" : "",
                       roce_ranks_text(member).text);
}

struct roce_phrase roce_bus_rate_text(int64_t bits_per_second)
{
    double rate = (double)bits_per_second / 8e9;

    return bits_per_second < 0 ? roce_phrase("-")
                               : roce_phrase("%.*f GB/s",
                                             rate < 1     ? 3
                                             : rate < 100 ? 2
                                                          : 0,
                                             rate);
}

struct roce_phrase roce_job_title(const struct roce_fabric *fabric, const struct roce_job *job)
{
    static const char *const nouns[] = {
        [ROCE_PATTERN_OTHER] = "NCCL traffic",
        [ROCE_PATTERN_RING] = "an NCCL ring",
        [ROCE_PATTERN_TREE] = "an NCCL tree",
        [ROCE_PATTERN_ALL_TO_ALL] = "an NCCL all-to-all",
    };
    struct roce_phrase name =
        fabric->job_count > 1 ? roce_phrase("Job %td", job - fabric->jobs + 1) : roce_phrase("Job");

    return roce_phrase("%s: %s%s, %s, %s%s%s", name.text,
                       job->is_whole || !job->pattern ? "" : "part of ", nouns[job->pattern],
                       roce_plural(job->member_count, "host").text,
                       roce_plural(job->channels, "channel").text,
                       job->protocol ? ", protocol " : "", job->protocol ? job->protocol : "");
}

struct roce_sentence roce_job_summary(const struct roce_job *job)
{
    uint32_t incomplete = job->operation_count - job->complete_count;
    struct roce_sentence out = {""};

    if (!job->complete_count) {
        roce_say(&out, "No operation lies wholly in the capture.");
        return out;
    }
    roce_say(&out, "%s%s took %s%s", job->has_earlier ? "The last " : "",
             roce_plural(job->complete_count, "operation").text,
             job->complete_count > 1 ? "a median " : "",
             roce_duration_text(job->usual_duration_ns).text);
    if (job->bus_rate >= 0)
        roce_say(&out, ", at a bus bandwidth of %s", roce_bus_rate_text(job->bus_rate).text);
    if (job->bus_rate >= 0 && job->bus_rate <= job->link_speed)
        roce_say(&out, " (%s of %gG)",
                 roce_share_text((uint64_t)job->bus_rate, (uint64_t)job->link_speed).text,
                 (double)job->link_speed / 1e9);
    if (incomplete)
        roce_say(&out, "; %u more %s incomplete", incomplete, incomplete > 1 ? "are" : "is");
    roce_say(&out, ".");
    return out;
}

/* The member before or after it in a ring, where that is in the capture. */
static struct roce_phrase neighbour_text(const struct roce_job *job, uint32_t member, int step)
{
    uint32_t other = member + (uint32_t)step;

    if (job->pattern != ROCE_PATTERN_RING || other >= job->member_count)
        return roce_phrase("%s", "");
    return roce_phrase(", %s,", roce_member_text(&job->members[other]).text);
}

struct roce_sentence roce_job_waiting(const struct roce_job *job)
{
    const struct roce_job_member *most = NULL;
    enum roce_rank_activity reason = ROCE_RANK_UPSTREAM;
    struct roce_sentence out = {""};

    for (const struct roce_job_member *it = job->members;
         !job->is_whole && it < ROCE_END(job->members, job->member_count); it++) {
        for (enum roce_rank_activity why = ROCE_RANK_RECEIVER; why <= ROCE_RANK_UPSTREAM; why++) {
            if (job->pattern == ROCE_PATTERN_RING &&
                it->time_ns[why] >
                    (most ? most->time_ns[reason] : it->time_ns[ROCE_RANK_SENDING])) {
                most = it;
                reason = why;
            }
        }
    }
    if (!most)
        return out;
    bool is_upstream = reason == ROCE_RANK_UPSTREAM;
    roce_say(&out, "%s was ready, and waited for its %s%s for %s in each operation.",
             roce_member_text(most).text, is_upstream ? "upstream" : "receiver",
             neighbour_text(job, (uint32_t)(most - job->members), is_upstream ? -1 : 1).text,
             roce_duration_text(most->time_ns[reason] / job->complete_count).text);
    return out;
}

static const struct roce_job *job_of(const struct roce_fabric *fabric,
                                     const struct roce_cause *cause)
{
    return &fabric->jobs[cause->job.index];
}

static struct roce_phrase culprit_text(const struct roce_fabric *fabric,
                                       const struct roce_cause *cause)
{
    return roce_member_text(&job_of(fabric, cause)->members[cause->job.member]);
}

void roce_say_straggler(struct roce_sentence *out, const struct roce_fabric *fabric,
                        const struct roce_cause *cause)
{
    const struct roce_cause_facts *evidence = &cause->evidence;

    roce_say(out, "%s ", culprit_text(fabric, cause).text);
    if (evidence->events == 1)
        roce_say(out, "entered operation %u of %u late, by %s.", cause->job.operation + 1,
                 job_of(fabric, cause)->operation_count,
                 roce_duration_text(evidence->time_ns).text);
    else
        roce_say(out, "entered %s of %s late, by %s on average and by %s in operation %u.",
                 roce_count_text(evidence->events).text,
                 roce_plural(evidence->out_of, "operation").text,
                 roce_duration_text(evidence->time_ns).text,
                 roce_duration_text(evidence->longest_ns).text, cause->job.operation + 1);
    if (cause->severity > ROCE_SEVERITY_INFO)
        roce_say(out, " It had its data from the operation before in good time, so the delay is in "
                      "the host. The other ranks were ready, and waited.");
}

void roce_advise_straggler(struct roce_sentence *out, const struct roce_cause *cause)
{
    if (cause->capture_at.total)
        roce_say(out,
                 "It may have been waiting for other ranks, whose traffic is not in this capture. "
                 "A capture at %s would settle that.",
                 roce_address_text(&cause->host).text);
    else if (cause->severity == ROCE_SEVERITY_INFO)
        roce_say(
            out,
            "Nothing, unless it keeps happening and costs time: a longer capture would show that.");
    else
        roce_say(out,
                 "Look at what %s does between collectives: GPU clocks and throttling (nvidia-smi "
                 "-q -d PERFORMANCE), "
                 "its data loader, other processes and CPU pinning, or more work than the other "
                 "ranks have.",
                 roce_address_text(&cause->host).text);
}

void roce_say_hang(struct roce_sentence *out, const struct roce_fabric *fabric,
                   const struct roce_cause *cause)
{
    const struct roce_cause_facts *evidence = &cause->evidence;
    uint32_t operation = cause->job.operation + 1;

    if (!cause->has_host)
        roce_say(out, "Operation %u never ended.", operation);
    else if (cause->job.has_entered)
        roce_say(out, "%s stopped first, in the middle of operation %u.",
                 culprit_text(fabric, cause).text, operation);
    else
        roce_say(out, "%s never entered operation %u.", culprit_text(fabric, cause).text,
                 operation);
    roce_say(out, " %s in the capture %s ready, and waited ",
             roce_plural(evidence->events, cause->has_host ? "other host" : "host").text,
             evidence->events > 1 ? "were" : "was");
    if (evidence->time_ns)
        roce_say(out, "for the %s ", roce_duration_text(evidence->time_ns).text);
    roce_say(out, "until it ended, with everything acknowledged.");
    if (!cause->has_host && cause->senders.total) {
        roce_say(out, " The waiting leads to ");
        roce_say_hosts(out, &cause->senders);
        roce_say(out, ", which may be waiting in turn, or cut off.");
    }
}

void roce_advise_hang(struct roce_sentence *out, const struct roce_cause *cause)
{
    if (cause->severity == ROCE_SEVERITY_INFO)
        roce_say(out, "It may only be slow. Capture for longer, with dumpcap, whose files say when "
                      "the capture stopped.");
    else if (!cause->has_host)
        roce_say(out, "Nothing in this capture shows a fault of the network.");
    else
        roce_say(out,
                 "The network is not at fault. On %s, see whether the process is alive and where "
                 "it stands (py-spy dump, gdb), "
                 "and look for Xid errors in dmesg. %s",
                 roce_address_text(&cause->host).text,
                 cause->job.has_entered
                     ? "A rank that calls a different collective, or with another size, stops like "
                       "this too."
                     : "A rank that skips a collective, or is stuck on I/O, looks like this.");
}

struct roce_sentence roce_job_cost(const struct roce_cause *cause)
{
    struct roce_sentence out = {""};

    if (cause->cost.time_ns > 0)
        roce_say(&out, "%s for every rank, %s of the job's time in the capture",
                 roce_duration_text(cause->cost.time_ns).text,
                 roce_share_text((uint64_t)cause->cost.time_ns, (uint64_t)cause->evidence.usual_ns)
                     .text);
    return out;
}
