/*
 * Every number by which the engine judges, each with its reason. None is fitted to a capture. The
 * caps on memory and effort are in caps.h.
 */
#ifndef ROCE_ENGINE_THRESHOLDS_H
#define ROCE_ENGINE_THRESHOLDS_H

#include <stdint.h>

#define MICROSECONDS INT64_C(1000)
#define MILLISECONDS INT64_C(1000000)
#define SECONDS      INT64_C(1000000000)

/* Defaults of the options */

/* Half of the shortest ACK timeout that is of any use, 2^8 units. */
#define DEFAULT_MIN_TIMEOUT_NS (500 * MICROSECONDS)
/* A port stops within a few microseconds; the rest allows for the mirror's queue and clock. */
#define DEFAULT_PAUSE_REACTION_NS (50 * MICROSECONDS)
/* The least that switches' PFC watchdogs are usually set to. */
#define DEFAULT_STORM_NS (100 * MILLISECONDS)

/* Mirrors and copies */

/* How far a mirror or a merge may shift one direction's packets against the other's. */
#define MIRROR_SKEW_NS (2 * MILLISECONDS)
/* A mirror's sequence number that steps further ahead, or back, belongs to a restarted session. */
#define MIRROR_RESTART_DISTANCE (1 << 24)
#define MIRROR_LATE_DISTANCE    1024
/* With a varying IPv4 ID: long before a sender comes round to the same ID and PSN together. */
#define PROVEN_COPY_NS (20 * MILLISECONDS)
/* Without: about the time to cross a switch, and less than any round trip that draws a resend. */
#define LIKELY_COPY_NS (5 * MICROSECONDS)
/* The same, with a queue or a host's stack between the two sightings; still under any timeout. */
#define DISTANT_COPY_NS (250 * MICROSECONDS)
/* How long the repeats that a NAK or a resend sets off can go on. */
#define AFTERMATH_NS MILLISECONDS
/* From this share on, duplicates are the mirror's doing, and mislead tools that count them. */
#define USUAL_COPY_PERCENT 1

/* Clocks and cuts */

/* Software stamps a port's packets in bursts, so times disagree by this much in any capture. */
#define STAMP_JITTER_NS (100 * MICROSECONDS)
/* A busy host's queues deliver this late. Only the PSNs can show that a smaller leap is a fault. */
#define QUEUE_DELAY_NS (10 * MILLISECONDS)
/* Longer than an adapter may pause its link, so no link with work under way is this quiet. */
#define STANDSTILL_NS (10 * SECONDS)
/* No capture waits this long for its next packet. */
#define LONGEST_IDLE_NS (SECONDS * 86400 * 180)
/* More wild timestamps in a row are a clock that stepped, and stepped back. */
#define STRAY_RUN 8
/* If more than one timestamp in this many is wild, the others are not to be trusted either. */
#define STRAY_RATIO 8
/* A clock is coarse if it never moves by less, and at least one frame in this many shows no move.
 */
#define COARSE_TICK_NS (100 * MICROSECONDS)
#define REPEAT_RATIO   4
/* Fewer repeated times, or fewer answers, may be chance. */
#define CLOCK_EVIDENCE 3
/* On a tap: longer than a round trip on Earth. In one stream, where one clock is the rule: more. */
#define LATE_ON_TAP_NS    (250 * MILLISECONDS)
#define LATE_IN_STREAM_NS (2 * SECONDS)
/* A time of this many ticks of a coarse clock is right to a tenth. */
#define TRUSTED_TICKS 10
/* A frame that is cut shorter would not show its UDP port over tagged IPv6, so it may be RoCE. */
#define LEAST_UDP_END 66

/* IPv4 IDs */

/* An ID that moves on by less than this between two packets of a QP is a counter's. */
#define ID_STEP_MAX 8192
/* After this many rises in a row, a sender is taken to count its IDs up. */
#define ID_RISES_TRUSTED 3
/* Trust builds up no further, so that a few steps back can undo it. */
#define ID_RISES_MAX 8
/* IDs this close are not the coincidence of a counter that has wrapped. */
#define ID_NEARBY 256

/* Pairing */

/*
 * A capture's first responses may answer requests from before it began, and then suit the wrong
 * QP. After this many, or this long, the right one has been seen too.
 */
#define SETTLED_RESPONSES 4
#define SETTLED_NS        (10 * MILLISECONDS)
/* How many requests in a row a capture is taken to miss at most, in deciding what is near. */
#define NEAR_PSNS 64
/* One in this many may be an exception, and a rule still holds for a pair of hosts. */
#define EXCEPTION_RATIO 8
/* Where QPs are in step, it takes this many responses that name a request to rule out luck. */
#define CONVINCING_HITS 4
/* A first request further than this from the announced PSN shows that another was meant. */
#define HINT_REACH 4096

/* A QP number that is used again */

/* No window is this wide, and a random starting PSN falls within it once in 128 times. */
#define PSN_LEAP 65536
/* A leap ahead is a hole in the capture if this many times the usual rate can bridge it in time. */
#define BURST_FACTOR    4
#define LONGEST_HOLE_NS SECONDS
/* Bringing a QP up takes several calls into the driver. */
#define QP_SETUP_NS (100 * MICROSECONDS)
/* No requester goes back to its very first PSN from further than this, or after longer. */
#define RESTART_PSNS 1024
#define RESTART_NS   (5 * LONGEST_USUAL_TIMEOUT_NS)

/* Timeouts and episodes */

/*
 * An ACK timeout is set to thousands of round trips, while a NAK is acted on within a few. The
 * capture point sees only its own side's share of a round trip, hence the wide factors, and the
 * wider one for doubting that a NAK which was seen also arrived.
 */
#define SILENCE_LATENCIES  16
#define REACTION_LATENCIES 48
/*
 * Adaptive retransmission may wait less than the default for --min-timeout. Below this, the wait
 * could be for a NAK that the capture missed, on its way to a requester a few switches away.
 */
#define SHORTEST_TIMEOUT_NS (50 * MICROSECONDS)
/* Just under 67 ms, the shortest ACK timeout in common use: this is silence on any fabric. */
#define CERTAIN_SILENCE_NS (50 * MILLISECONDS)
/* An ACK timeout of 2^20 units, as NCCL sets it. */
#define LONGEST_USUAL_TIMEOUT_NS (INT64_C(4096) << 20)
/* A wait that is at least this part of the next one was the same timer, backing off. */
#define SAME_TIMER_DIVISOR 4
/* An episode is over when this many of its intervals pass; adaptive timers grow up to 2.7 times. */
#define QUIET_INTERVALS  3
#define QUIET_MINIMUM_NS (200 * MILLISECONDS)
/*
 * One unanswered resend may be the capture's doing, and two are not. Where the answers cannot be
 * seen, or pass and may be getting through, the last resend may have worked, so it takes one more.
 */
#define UNANSWERED_TIMEOUTS 2
#define UNCERTAIN_TIMEOUTS  3
/* A sender with a steady timer that has missed its turn by this factor has stopped. */
#define STOPPED_FACTOR 2
/* A fixed timer's waits differ by clock ticks, and never by this factor. */
#define BACKOFF_FACTOR 3
/* A ConnectX limits the time and not the resends, and was measured to make this many. */
#define MOST_ADAPTIVE_RESENDS 16
/* Its first wait is at most 72 ms, so a timer that is steady at more than this is a fixed one. */
#define LONGEST_FIRST_WAIT_NS (100 * MILLISECONDS)
/* Its waits grow to twice the QP's timeout, and it takes any under 2^16 units for that. */
#define LEAST_CEILING_NS (500 * MILLISECONDS)
/* Twice a timeout of 2^22 units, which large clusters set for NCCL. */
#define LONGEST_CEILING_NS (INT64_C(8192) << 22)
/* Without CM's word on its timer, a requester that leaves packets unsent this long never will. */
#define ABANDONED_NS SECONDS
/* Software stacks wait in whole clock ticks, whatever the RNR timer asks for. */
#define TICK_NS (10 * MILLISECONDS)
/* The largest RoCE payload that fits in a frame of the standard size. */
#define STANDARD_FRAME_PAYLOAD 1440
/* What a SEND adds to that for lack of a RETH, and what a switch allows for two VLAN tags. */
#define STANDARD_FRAME_SLACK 24
/* The largest path MTU that gets through any Ethernet path, tunnels included. */
#define SAFE_PAYLOAD 1024
/* A packet that fails, within this part of the size of one that works, has found a link's limit. */
#define NEAR_SIZE_DIVISOR 8
/* A WRITE of up to two words is taken for a flag that its receiver polls. */
#define FLAG_BYTES 16
/* An adapter may acknowledge a message before it counts it as complete. */
#define MSN_LAG_MAX   8
#define MSN_STUCK_MAX 2

/* One direction only */

/* A half that is this long or old has had its answers. One from the last moments may not have. */
#define ONE_WAY_PACKETS 4
#define ONE_WAY_NS      (10 * MILLISECONDS)
/* If nothing at all came back from that host, a few of the shortest round trips are enough. */
#define ROUND_TRIPS_NS (8 * MICROSECONDS)
/* TCP acknowledges at least every second segment, so this many have had an answer. */
#define ONE_WAY_SEGMENTS 16

/* Pauses, ECN and classes */

/* No link that carries PFC is slower, so XOFFs further apart than it allows are not one run. */
#define SLOWEST_LINK 1000000000u
/* A connection that was silent for much longer than the pause had nothing to send anyway. */
#define WAITED_FACTOR   2
#define WAITED_SLACK_NS MILLISECONDS
/* PFC and ECN are at work on every busy fabric. They warrant a warning from these shares on. */
#define HARMFUL_PAUSE_PERCENT 1
#define HARMFUL_MARK_PERCENT  10
/* A direction with less than one part in this of the other's payload only controls a transfer. */
#define CONTROL_SHARE 1000
/* A few packets in a pause may be a mirror's doing, and one mark's CNP may have been missed. */
#define IGNORED_PACKETS  8
#define UNANSWERED_MARKS 3
/* The slowest pace in use. A capture's first marks may have had their CNP before it began. */
#define CNP_PACE_NS (50 * MICROSECONDS)
/* One packet against a pause may be a stray; this many show that its direction was not stopped. */
#define FLOWING_PACKETS 2
/* Losses on one QP may be its path's. Nor is a class blamed if luck would do that so often. */
#define LOSSY_SENDERS  2
#define CHANCE_PERCENT 5
/* A rate over fewer packets says more about their spacing than about the sender. */
#define RATE_PACKETS 4
/* A class is the odd one out if another has at least this many times its senders. */
#define MAJORITY_FACTOR 3
/* Fewer QPs cannot fill a fabric's paths anyway, and a few may share a port by chance. */
#define ENTROPY_QPS  8
#define QPS_PER_PORT 4

/* iWARP */

/* Without ACKs to go by, a hole is waited for through several of TCP's timeouts. */
#define HOLE_PATIENCE_NS (10 * SECONDS)
/* A segment is late, not resent, if it is no further behind and nothing has asked for it. */
#define LATE_SEGMENT_NS (3 * MILLISECONDS)
/* Resends that no ACK concludes are reported after this much silence. */
#define RESENDS_QUIET_NS SECONDS

/* Upper layers */

/* Messages that fit no protocol, after which a half is left alone. */
#define MISFITS_MAX 4
/* In mid-stream, a channel's data may first fill buffers that were offered earlier, packet by
 * packet. */
#define MISFITS_BESIDE_NCCL 250
/* Without their payload, so many clear-to-sends in a row and as many answers make it NCCL. */
#define NCCL_PATTERN_STEPS 3
/* Inside a collective, a receiver offers the next buffer within microseconds of emptying one. */
#define CHANNEL_QUIET_NS (100 * MICROSECONDS)
/* Far beyond any healthy device, and well before the 30 s at which Linux gives a command up. */
#define IO_PATIENCE_NS SECONDS
/* A Flush or a Format may take its time. */
#define OTHER_PATIENCE_NS (10 * SECONDS)
/* Half of what makes a command slow. No verdict rests on less, and few timers resend so soon. */
#define BRIEF_SILENCE_NS (SLOW_COMMAND_NS / 2)
/* A point is next to the target if the round trip to the host is this many times as long. */
#define NEARER_FACTOR 2
/* A completion was held up if its ACK took this many usual round trips, of at least so many. */
#define HELD_UP_FACTOR    16
#define USUAL_ROUND_TRIPS 8
/* A slow command takes this long, and this many times the median, besides its data at 1 GB/s. */
#define SLOW_COMMAND_NS     MILLISECONDS
#define SLOW_COMMAND_FACTOR 8
#define NS_PER_STORED_BYTE  1
/* Fewer have no median to speak of. */
#define USUAL_COMMANDS 20
/* Any device has the odd slow command. A tail has several, which come close to moving the p99. */
#define TAIL_COMMANDS     3
#define TAIL_PER_MILLE    5
#define TAIL_SIDE_PERCENT 20 /* of the tail, for a side to be blamed */

/* A tap misses a few frames in a hundred. More than one XON in so many is no such accident. */
#define MISSED_XON_SHARE 4

/* Trails */

/* A smaller packet's time on the wire is lost in the jitter of its timestamp. */
#define TIMED_PAYLOAD 256
/* DCQCN begins to recover its rate after 55 us to 300 us without a CNP. */
#define CNP_RUN_GAP_NS (150 * MICROSECONDS)
/* Several cuts of the rate, and longer than the queues on a path take to drain. */
#define CNP_RUN_NS (500 * MICROSECONDS)

/* Strict analysis */

/* How long after a NAK has passed the packets may come that left before it arrived. */
#define CROSSING_NS (100 * MICROSECONDS)
/* An answer is overdue after this many times the longest that its connection has taken. */
#define OVERDUE_LATENCIES 4
/* With more, the engine says that the retries ran out. */
#define REPEATED_ROUNDS 2
/* Timestamps are often cut to whole microseconds. */
#define STAMP_ROUNDING_NS MICROSECONDS

/* Samples */

/*
 * A packet that skips PSNs scores one for a sample, and one that does not this many against. With
 * these three, a tap that drops four packets in five at random passes for a sample once in 1,000.
 */
#define SAMPLED_IN_ORDER_WEIGHT 10
#define SAMPLED_SCORE           40
#define COMPLETE_SCORE          (-200)
/* A sample of a lossy flow goes back now and then, and a reordered one every other time. */
#define BACKWARD_WEIGHT 2
/* Such a tap leaves so long a step once in 1,000. They weigh more while there are no others. */
#define LONG_STEP        32
#define LONG_STEP_WEIGHT 5
/* A capture that ends undecided is a sample by so many steps, if one in so many is in doubt. */
#define FEW_STEPS            3
#define FEW_DOUBTS           6
#define FEW_STEPS_LEAST_RATE 16
/* Every second or third packet is what one of a few sprayed links has. */
#define SAMPLED_LEAST_RATE 8
/* A random starting PSN is further from the last than this, fifteen times in sixteen. */
#define SAMPLED_LONGEST_STEP (1 << 20)
/* In a row, as when datagrams are lost. A longer step is a new connection's. */
#define SAMPLES_MISSED 256
/* Of the count of samples. An estimate that is further off than chance explains is wrong. */
#define SAMPLED_DEVIATIONS 3
/* A response is this many samples' worth of PSNs from its QP's last request, at most. */
#define SAMPLED_ANSWER_STEPS 64
/* Requests outnumber responses, so after this many every busy QP has shown itself. */
#define SAMPLED_ANSWERS    2
#define SAMPLED_CANDIDATES 256
/* No datagram is overtaken by more. One with an earlier uptime follows a restart. */
#define SFLOW_LATE_MS     2000u
#define SFLOW_LONGEST_GAP (1u << 20)

#endif
