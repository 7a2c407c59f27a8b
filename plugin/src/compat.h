/* Wireshark's headers, and all that differs between its versions from 4.0 on. */
#ifndef ROCE_PLUGIN_COMPAT_H
#define ROCE_PLUGIN_COMPAT_H

#include <stdbool.h>
#include <stdint.h>

#include <epan/packet.h>

#include <epan/conversation_filter.h>
#include <epan/expert.h>
#include <epan/follow.h>
#include <epan/prefs.h>
#include <epan/stat_tap_ui.h>
#include <epan/tap.h>
#include <ws_version.h>
#include <wsutil/str_util.h>

#if __has_include(<wsutil/plugins.h>)
#include <wsutil/plugins.h>
#endif
#if defined(WS_PLUGIN_DESC_DISSECTOR) && defined(WS_PLUGIN_DESC_TAP_LISTENER)
#define HAVE_PLUGIN_DESCRIBE
#endif

/* Wireshark went from gboolean to bool piece by piece, so each type is read off its declaration. */
typedef void (*bool_preference_registrar)(module_t *, const char *, const char *, const char *,
                                          bool *);
typedef __typeof__(_Generic(&prefs_register_bool_preference, bool_preference_registrar
                            : (bool)0, default
                            : (gboolean)0)) preference_bool;

#ifdef HAVE_FILTER_USER_DATA
#define FILTER_PARAMETERS packet_info *pinfo, void *user_data G_GNUC_UNUSED
#define FILTER_USER_DATA  , NULL
#else
#define FILTER_PARAMETERS packet_info *pinfo
#define FILTER_USER_DATA
#endif
typedef __typeof__(((is_filter_valid_func)0)(NULL FILTER_USER_DATA)) filter_bool;

/* The GUI lists a plugin under Follow in the versions that ask for its count of streams. */
#ifdef HAVE_FOLLOW_STREAM_COUNT
#define FOLLOW_STREAM_COUNT(function) , (function), NULL
#else
#define FOLLOW_STREAM_COUNT(function)
#endif

/* From epan/sequence_analysis.h, which Wireshark does not install, though it exports these. */
struct register_analysis;
void register_seq_analysis(const char *name, const char *ui_name, int proto_id,
                           const char *tap_listener, unsigned tap_flags, tap_packet_cb tap_func);
struct register_analysis *sequence_analysis_find_by_name(const char *name);
tap_packet_cb sequence_analysis_get_packet_func(struct register_analysis *analysis);

/* From 4.6 on, a -z handler returns its failure. Before, it had to end the program. */
#define STAT_HANDLER(without_result, with_result)                                                  \
    _Generic((stat_tap_init_cb)0, void (*)(const char *, void *)                                   \
             : (without_result), default                                                           \
             : (with_result))

#endif
