/* Samples an ordinary optimised Haskell program, with its stacks. It only records: see log.py.
 *   LABKIT_SAMPLES  names a folder, which gets one log. Without it, all of this is idle.
 *
 * runtime.c needs GHC's headers, and is linked in. The rest can also be preloaded.
 */
#pragma once
#define _GNU_SOURCE
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#pragma GCC visibility push(hidden)

typedef uintptr_t Word;

#define LOG_MAGIC "labkit samples 1"
#define MOST_FRAMES 128
#define WINDOW_WORDS 1024

typedef enum {
    RECORD_OBJECT,     /* its base, its code's start, end and file offset, and its path */
    RECORD_PROGRAM,    /* nanoseconds in Haskell or in what that calls */
    RECORD_RUNTIME,    /* nanoseconds in a thread that is known to be outside Haskell */
    RECORD_COLLECTOR,  /* nanoseconds; its one frame is the info pointer of what was being copied */
    RECORD_WAITING,    /* nanoseconds in which no thread could run */
    RECORD_ALLOCATION, /* bytes */
} RecordKind;

/* A log is the magic and then records, little-endian, each cut short after `count` frames. */
typedef struct {
    uint16_t kind;
    uint16_t is_whole; /* whether the frames reach the bottom of the stack */
    uint32_t count;
    uint64_t weight;
    Word running;             /* the instruction, or 0 */
    Word caller;              /* where C code will return to Haskell, or 0 */
    Word frames[MOST_FRAMES]; /* info pointers, innermost first */
} Record;

/* The live part of one chunk of a Haskell stack. */
typedef struct {
    Word top, end;
} Span;

/* Room to take one sample in, since the interrupted thread's own stack may be small. */
typedef struct {
    Record record;
    Word window_start, window_end, window[WINDOW_WORDS];
    int thunks_left;
    bool is_taken;
} Workspace;

/* log.c */
extern bool labkit_is_sampling;
bool labkit_open_log(const char *folder);
void labkit_keep_only_the_log(void);
bool labkit_is_code(Word address);
Workspace *labkit_begin_record(RecordKind kind, uint64_t weight);
void labkit_end_record(Workspace *space);

/* stack.c. No address that these are given needs to be valid. */
bool labkit_read(void *copy, Word address, size_t bytes);
bool labkit_word_at(Workspace *space, Word address, Word end, Word *word);
Word labkit_info_of(Word closure);
bool labkit_chunk_at(Word chunk, Span *room, Word *saved_top);
void labkit_walk(Workspace *space, Span stack, bool to_the_bottom);

/* runtime.c: adds what the runtime knows of the interrupted thread. */
void labkit_ask_runtime(Workspace *space, Word c_stack, Word haskell_stack);

#pragma GCC visibility pop
