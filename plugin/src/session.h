/*
 * The open capture: one engine, fed on the first pass, and a record of what it said about each
 * frame, for Wireshark to show whenever it comes back to that frame.
 *
 * The engine knows frames by serial numbers. They are Wireshark's frame numbers, except under a
 * read filter, where Wireshark gives the number of a frame that it drops to the next one.
 */
#ifndef ROCE_PLUGIN_SESSION_H
#define ROCE_PLUGIN_SESSION_H

#include "engine/snapshot.h"
#include "preferences.h"
#include "record.h"

void session_register(void);

/* As they were when the capture was opened. */
const struct preferences *session_preferences(void);

/*
 * Feeds the engine if the frame is new, and applies the verdict to the packet. NULL with the
 * analysis off, and for other traffic.
 */
const struct record *session_visit(packet_info *pinfo, struct roce_packet *packet);

/* Whether a frame without a record has anything to show. */
bool packet_is_of_interest(const struct roce_packet *packet);

/* These may return NULL. The second takes Wireshark's number, and has to search. */
const struct record *session_record_of(packet_info *pinfo);
const struct record *session_record_numbered(uint32_t number);
struct record *session_record(uint64_t serial);

/* Of the frames that Wireshark shows. NULL comes before the first and after the last. */
struct record *session_next_record(const struct record *record);

#define FOR_EACH_RECORD(record)                                                                    \
    for (struct record * (record) = session_next_record(NULL); (record);                           \
         (record) = session_next_record(record))

/* Wireshark's number for the frame, or 0 if it has none. */
uint32_t session_frame_number(uint64_t serial);

/* As it stands, or 0. Final once the session is concluded. */
uint32_t session_connection(const struct record *record);

/* Ends the analysis and attaches the remaining findings and the causes, unless more may come. */
void session_conclude(void);
bool session_is_concluded(void);

/* One like the session's own, for the caller to feed. NULL if memory is short. */
struct roce_engine *session_new_engine(const struct preferences *preferences);

/* NULL without a capture, or with the analysis off. */
const struct roce_engine *session_engine(void);

#endif
