/* Is it the network or the target? Each scene has 100 reads, of which every 20th is slow. */
#include "hosts.h"

#define STALL (8 * MS)

TestSuite(tail, .init = open_queue, .fini = scene_teardown);

static bool at_target;

/* The far end takes longer to acknowledge. */
static void arrive(const struct end *end)
{
    pass((end == &target) == at_target ? 9 * US : 0);
    acknowledge(end);
}

static void ask(uint8_t opcode, uint16_t id)
{
    send_only(&host, command(opcode, id, 512), 64);
    arrive(&host);
}

static void write_data(uint16_t id)
{
    target.messages++;
    request(&target, (struct build_transport){OP_WRITE_ONLY, .rkey = id, .dma_length = 256,
                                              .payload_length = 256});
}

static void finish(uint16_t id)
{
    send_only(&target, completion(id, 0), 16);
    arrive(&target);
}

static void again(struct end *end)
{
    end->psn--;
    end->messages--;
}

static void read_in(uint16_t id, int64_t ns)
{
    ask(READ, id);
    pass(ns);
    write_data(id);
    finish(id);
}

static void play_reads(bool next_to_target, void (*slow)(uint16_t id))
{
    at_target = next_to_target;
    for (uint16_t id = 1; id <= 100; id++) {
        if (id % 20 == 10)
            slow(id);
        else
            read_in(id, 80 * US);
    }
}

static void expect_blame(enum roce_finding_kind kind, const char *text)
{
    for (unsigned other = 0; other < ROCE_FINDING_KIND_COUNT; other++)
        cr_expect(!roce_is_storage_latency(other) || other == kind || !finding(other), "also %u",
                  other);
    cr_assert(finding(kind));
    cr_expect(finding(kind)->count == 5 && finding(kind)->severity == ROCE_SEVERITY_WARNING);
    cr_expect(strstr(roce_finding_summary(finding(kind)).text, text), "%s",
              roce_finding_summary(finding(kind)).text);
}

static void stall(uint16_t id)
{
    read_in(id, STALL);
}

Test(tail, silence_next_to_the_target_is_the_targets)
{
    play_reads(true, stall);
    expect_blame(ROCE_FINDING_STORAGE_TARGET, "5 of 100 NVMe-oF reads (5.0%) took 8.00 ms");
    cr_expect(queue()->slowest_count == 5 && queue()->slowest[0].frame == 46 &&
              queue()->slowest[0].completion_frame == 49);
}

Test(tail, silence_next_to_the_host_is_unclear)
{
    play_reads(false, stall);
    expect_blame(ROCE_FINDING_STORAGE_UNCLEAR, "cannot tell");
}

static void be_overtaken(uint16_t id)
{
    ask(READ, id);
    for (uint16_t later = 1000; later < 1080; later++)
        read_in(later, 80 * US);
    write_data(id);
    finish(id);
}

Test(tail, later_commands_that_are_served_first_show_it_from_afar)
{
    play_reads(false, be_overtaken);
    expect_blame(ROCE_FINDING_STORAGE_TARGET, "served later ones");
}

static void stall_between_writes(uint16_t id)
{
    ask(READ, id);
    write_data(id);
    pass(STALL);
    write_data(id);
    finish(id);
}

Test(tail, a_stall_after_a_write_that_asked_for_no_ack_is_the_targets)
{
    play_reads(true, stall_between_writes);
    expect_blame(ROCE_FINDING_STORAGE_TARGET, "sent nothing");
}

static void miss_the_ack(uint16_t id)
{
    send_only(&host, command(READ, id, 512), 64);
    pass(STALL);
    read_in(999, 0);
    write_data(id);
    finish(id);
}

Test(tail, an_ack_that_the_capture_missed_does_not_blame_the_network)
{
    play_reads(true, miss_the_ack);
    expect_blame(ROCE_FINDING_STORAGE_TARGET, "sent nothing");
}

static void lose_completion(uint16_t id)
{
    ask(READ, id);
    write_data(id);
    arrive(&target);
    send_only(&target, completion(id, 0), 16);
    pass(STALL);
    again(&target);
    send_only(&target, completion(id, 0), 16);
    cr_expect_geq(scene.verdict.capsule.network_ns, STALL);
    arrive(&target);
}

Test(tail, a_lost_completion_is_the_networks)
{
    play_reads(true, lose_completion);
    expect_blame(ROCE_FINDING_STORAGE_NETWORK, "being resent");
    cr_expect_eq(queue()->work[ROCE_COMMAND_READ].completed, 100);
}

static void lose_command(uint16_t id)
{
    send_only(&host, command(READ, id, 512), 64);
    pass(STALL);
    again(&host);
    read_in(id, 80 * US);
}

Test(tail, a_lost_command_is_the_networks)
{
    play_reads(false, lose_command);
    expect_blame(ROCE_FINDING_STORAGE_NETWORK, "being resent");
}

static void hold_completion_up(uint16_t id)
{
    ask(READ, id);
    write_data(id);
    send_only(&target, completion(id, 0), 16);
    pass(STALL);
    arrive(&target);
}

Test(tail, a_completion_that_is_held_up_after_the_point_is_the_networks)
{
    play_reads(true, hold_completion_up);
    expect_blame(ROCE_FINDING_STORAGE_NETWORK, "unacknowledged");
}

static void be_paused(uint16_t id)
{
    ask(READ, id);
    play_pause(&host.way, 0, 15625);
    pass(STALL);
    write_data(id);
    finish(id);
}

Test(tail, a_pause_is_the_networks)
{
    scene.options.link_speed = 1000000000;
    play_reads(true, be_paused);
    expect_blame(ROCE_FINDING_STORAGE_NETWORK, "paused");
}

static void be_refused(uint16_t id)
{
    send_only(&host, command(READ, id, 512), 64);
    again(&host);
    nak(&target.way, host.psn, SYNDROME_RNR(19));
    pass(STALL);
    read_in(id, 80 * US);
}

Test(tail, a_target_without_a_receive_is_no_network)
{
    play_reads(false, be_refused);
    expect_blame(ROCE_FINDING_STORAGE_TARGET, "took none");
}

static void miss_the_data(uint16_t id)
{
    ask(READ, id);
    pass(STALL);
    target.psn++;
    target.messages++;
    finish(id);
}

Test(tail, data_that_the_capture_missed_blames_nobody)
{
    play_reads(true, miss_the_data);
    expect_blame(ROCE_FINDING_STORAGE_UNCLEAR, "lacks some of the data");
}

Test(tail, one_slow_command_is_a_note)
{
    at_target = true;
    for (uint16_t id = 1; id <= 100; id++)
        read_in(id, id == 10 ? STALL : 80 * US);
    assert_quiet();
    cr_expect_eq(finding(ROCE_FINDING_STORAGE_TARGET)->count, 1);
}

Test(tail, a_target_that_is_always_slow_has_no_tail)
{
    at_target = true;
    for (uint16_t id = 1; id <= 100; id++)
        read_in(id, STALL / 2 * (1 + id % 4));
    cr_expect_eq(result()->finding_count, 0);
}

Test(tail, queues_are_summed_within_a_twentieth_however_wide_their_spread)
{
    struct roce_histogram sum = {0};

    at_target = true;
    for (int64_t ns = 20 * US; ns < 100 * MS; ns += ns / 64)
        read_in(1, ns);
    roce_storage_add_latencies(&sum, queue(), ROCE_COMMAND_READ);

    const struct roce_latency *own = &queue()->work[ROCE_COMMAND_READ].times[ROCE_SPAN_LATENCY];
    struct roce_latency summed = roce_histogram_summary(&sum);

    cr_expect(summed.samples == own->samples && summed.mean_ns == own->mean_ns);
    cr_expect_leq(llabs(summed.p50_ns - own->p50_ns), own->p50_ns / 20);
    cr_expect_leq(llabs(summed.p99_ns - own->p99_ns), own->p99_ns / 20);
}
