/* Every constant that bears on a path or a cause, with its reason. */
#ifndef FABRIC_THRESHOLDS_H
#define FABRIC_THRESHOLDS_H

#include "engine/caps.h"
#include "engine/thresholds.h"

/* Paths */

/* A lone point's smaller flows show nothing of a link, unless they have a finding. */
#define TELLING_PACKETS 32
/* Hosts start with a hop limit of 64, 128 or 255, and no fabric is deeper than this. */
#define MOST_ROUTERS 15
/* A tap drops a few packets in a hundred. One that lacks more is on one of several paths. */
#define PARTIAL_PERCENT 10
/* If its point lacks little else, a flow must pass that share by so many standard deviations. */
#define PARTIAL_DEVIATIONS 3
/* A point that has less of a flow than this began late or stopped early. */
#define COVERING_PERCENT 90
/* A responder answers this much sooner at its own link than from across a fabric. */
#define NEAR_FACTOR 3
/* An adapter answers within this at its own link. Software is slower, and its times say nothing. */
#define ADAPTER_ANSWER_NS (3 * MICROSECONDS)
/* Visits further apart than this are of two connections that had the same QP number. */
#define SAME_FLOW_NS (1000 * MILLISECONDS)

/* Clocks */

/* No packet is queued for so long, so one that seems to be is another with the same PSN. */
#define LONGEST_PASSAGE_NS (200 * MILLISECONDS)
#define MOST_PASSINGS      4096 /* between two points */
#define DRIFT_BINS         8
/* Quartz is within 100 ppm, and NTP slews by at most 500. */
#define MOST_DRIFT 1e-3
/* A drift must move the offset by this many times its scatter. */
#define DRIFT_SIGNIFICANCE 4

/* Losses */

/* One loss may be chance. */
#define LEAST_LOSSES 2
/* A place is named if it is this many times as likely as all others together. */
#define NAMING_ODDS 9
/* Loss in the default class, beside a class that was chosen, is what switches are set up for. */
#define DEFAULT_CLASS_ODDS 100
#define OTHER_CLASS_ODDS   0.1
/* A full queue drops at least so many packets of a flow in a row, on average. */
#define OVERFLOW_RUN 2
/* Points miscount a loss now and then, as when a resend is lost too: up to one in this many. */
#define MISPLACED_SHARE 4
/* Of each kind. Whoever has mended so many will capture again. */
#define MOST_PLACES 16

/* Rates */

/* Fewer samples than this say nothing of a link's rate. */
#define LEAST_SAMPLES 8
/* More only cost time. */
#define ENOUGH_SAMPLES 512
/* Hardware timestamps give a saturated link's rate this exactly, and other rates do not keep to it.
 */
#define AT_SPEED_PERCENT 3
/* A link that sets the pace of its traffic is at its speed for at least this share of the packets.
 */
#define PINNED_PERCENT 25
/* Flows of fewer bytes are over before congestion control or a queue can tell on them. */
#define BULK_BYTES (256 << 10)

/* Messages overlap, so spacing and round trips together already overstate a flow's working time. */
#define UNACCOUNTED_FACTOR 1.5

/* Shares of a link's speed */

#define SATURATED_PERCENT 90
/* One cut by DCQCN takes more than a fifth of the rate, once CNPs have been coming for a while. */
#define UNSLOWED_PERCENT 80
/* A sender with more than this is not held back by others. */
#define HELD_BACK_PERCENT 75
/* Beyond this, a host's own flows get in one another's way. */
#define BUSY_HOST_PERCENT 70
/* DCQCN's sawtooth leaves this much of a bottleneck in use, at least. */
#define FULL_PERCENT 60
#define ROOM_PERCENT 50

/* Crowding */

/* A share of a flow's working time that is worth a warning. */
#define COSTLY_PERCENT 10
/* Without a link speed pauses have no length, and only their number can tell. */
#define LEAST_XOFFS 10
/* A working receiver lets go far more often than this. */
#define UNRELEASED_NS (10 * MILLISECONDS)
/* A burst draws a mark or two in any fabric. */
#define LEAST_CNPS       3
#define MARKED_PER_MILLE 5
#define INCAST_SENDERS   2
/* So many senders are unlikely to share one slow link on the way. */
#define SLOW_HOST_SENDERS 3
/* More than a ring's or a binary tree's rank hears from. */
#define EXCHANGE_PEERS 3
/* A host that receives this many times what it sends is no party to an even exchange. */
#define ONE_WAY_FACTOR 2

/* Samples */

/* Fewer say little of a flow's size, and nothing of its rate. */
#define LEAST_HEAVY_SAMPLES   4
#define LEAST_SAMPLED_SIGNALS 3
/* Adapters pace their CNPs, so one stands for several marks. */
#define MARKS_PER_CNP 4
/* Dumps are often taken well before and after the traffic, but pauses of hours ago say nothing. */
#define LONGER_DUMPS_FACTOR 100
/* With so many, a sibling that has a third of the load has not got that by chance. */
#define LEAST_UPLINK_SAMPLES 16
/* Two flows on one uplink and one on the next is the best that three can do. */
#define UNEVEN_FACTOR 3
/* Datagrams bring samples in bunches, so a rate is off by up to the share of this many. */
#define RATE_DOUBT_SAMPLES 24

/* Slow paths, against the flows that are like them */

/* Waiting this many unloaded round trips is more than packets meeting by chance. */
#define QUEUED_FACTOR 2
/* Paths between two hosts are equally long, so they differ this much only by a queue or a slow
 * link. */
#define SLOW_ROUND_TRIP_FACTOR 4
/* Where few of them queue, any loss of rate beyond their own scatter. */
#define SLOWED_PERCENT 95
/* Where most do: more than uneven hashing of many flows gives. */
#define SLOW_PERCENT 60
/* So slow that it matters even while other flows fill the hosts' links. */
#define CRAWLING_PERCENT 40

/* Adapters' counters */

/* Hosts keep time by NTP, and date(1) may give whole seconds. */
#define CLOCKS_AGREE_NS (2000 * MILLISECONDS)
/* Dumps are taken a moment before a capture starts, and after it has stopped. */
#define SAME_SPAN_PERCENT 50
/* Of the whole interval, in which a job is often computing and not sending. */
#define COSTLY_OF_ALL_PERCENT 2
/* Of the longest pause that a frame can ask for. A stuck adapter renews it at about half. */
#define RENEWED_PERCENT 25
/* Of the whole interval. An adapter that pauses so much takes next to nothing. */
#define STALLED_PERCENT 90
/* Counters run for hours, and any large fabric has an error now and then. */
#define RARE_EVENT_NS (60000 * MILLISECONDS)
/* Applications run out of receives now and then, and lose a millisecond or so each time. */
#define RARE_RNR_NS (1000 * MILLISECONDS)
/* Bursts draw a few CNPs from each sender. */
#define LEAST_COUNTED_CNPS 10
/* DCQCN recovers from a cut in about this time, so a sender that gets one as often is held back. */
#define SUSTAINED_CNP_NS (1 * MILLISECONDS)

/* Jobs */

/* Caps: a job's operations, those times its members, and the jobs that one host is in. */
#define MOST_OPERATIONS  4096
#define MOST_TURNS       (1u << 22)
#define MOST_RANKS_APART 16

/* A parent and two children. */
#define TREE_ARMS 3
/* Ranks of one collective work at nearly the same times, and those of two jobs only by chance. */
#define IN_STEP_PERCENT 50
/* Headers, and sharing the link with its own ACKs and clear-to-sends, slow a sender a little. */
#define UNHINDERED_FACTOR 1.25
/* Lateness matters beyond a twentieth of the job's cycle, or twice the operation itself. */
#define LATE_PERCENT   5
#define LATE_DURATIONS 2
/* A point away from a member sees its last data too early and its entry too late. */
#define LATE_ROUND_TRIPS 2
/* A straggler is late so often, in a way that chance hardly explains, and costs so much. */
#define LEAST_TIMES_LATE  3
#define LATE_CHANCE       0.02
#define STEADY_PERCENT    50
#define STEADY_T          3.5
#define STEADY_T_FEW      20
#define STRAGGLER_PERCENT 2
/* A job hangs once it has stood for a second, and ten times as long as any operation took. */
#define HANG_NS     SECONDS
#define HANG_FACTOR 10

/* Storage */

/* Two points saw the same storage commands if their counts differ by one in this many, at most. */
#define SAME_COMMANDS_SHARE 20

#endif
