/* The frame around a summary's records, which is the same in every version. */
#ifndef SUMMARY_FORMAT_H
#define SUMMARY_FORMAT_H

/* Raise it only for a change that an older reader would misread, and go on reading the old ones. */
#define SUMMARY_VERSION 1

/* A skippable zstd frame, so that the file is known by its first bytes and zstdcat still opens it.
 */
#define SUMMARY_MARK        "R*M\x18\x12\0\0\0rocescope summary\n"
#define SUMMARY_MARK_BYTES  (sizeof SUMMARY_MARK - 1)
#define SUMMARY_MAGIC_BYTES 4

#define SUMMARY_LINE_BYTES (1u << 20)
#define SUMMARY_TEXT_BYTES (1u << 16) /* a longer name or filter is cut */
#define SUMMARY_WINDOW_LOG 23

#endif
