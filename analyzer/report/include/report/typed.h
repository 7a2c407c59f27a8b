/*
 * Hosts, QPs and findings as people type them, or paste them from our output and from other
 * programs' logs. Each parser takes the whole text or nothing.
 */
#ifndef ROCE_REPORT_TYPED_H
#define ROCE_REPORT_TYPED_H

#include "report/selection.h"

/* Room for any value. A longer text becomes empty, which is no value at all. */
struct roce_typed {
    char text[160];
};

/* Without the spaces around it, or the comma or semicolon that followed it in a sentence. */
struct roce_typed roce_typed(const char *text);

/* Steps over `word` in any case, and the spaces after it. False if the text does not begin so. */
bool roce_skip_word(const char **text, const char *word);

/*
 * What roce_address_parse() takes; also in square brackets, with a zone ("fe80::1%eth0") or with a
 * port ("192.0.2.2:4791", "[::1]:4791", NCCL's "192.0.2.2<45678>"), which are dropped.
 */
bool roce_parse_host(const char *text, struct roce_address *address);

/* A host, or "ADDRESS/LENGTH". The address keeps any bits beyond the length. */
bool roce_parse_prefix(const char *text, struct roce_prefix *prefix);

/*
 * "20", "0x14", "QP 20 (0x14)", "192.0.2.1/20" or "192.0.2.1 QP 20". Of two ends with an arrow
 * between them, the first whose number is known.
 */
bool roce_parse_qp(const char *text, struct roce_qp_name *name);

/*
 * "packet-loss", "[packet-loss:after-tap]" or Wireshark's "roce.expert.finding.packet_loss", in any
 * case, as the id is spelled in reports.
 */
struct roce_typed roce_parse_id(const char *text);

/* Such an id, or a rule's by itself. The set is empty if there is no such finding. */
roce_finding_set roce_parse_finding(const char *text);

#endif
