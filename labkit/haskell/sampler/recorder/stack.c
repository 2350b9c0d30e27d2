/* Walks a Haskell stack that may be half built, or no stack at all.
 *
 * The kernel copies every word of the heap that is read here, so a wrong guess cannot fault. Info
 * tables are read in place, once they are known to be in loaded code. The layouts are those of an
 * unprofiled runtime on x86-64, and are the same from GHC 8.10 to 9.12.
 */
#include "sampler.h"
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

/* From the runtime's ClosureTypes.h. */
enum {
    FIRST_CLOSURE = 1, FIRST_FUNCTION = 8, LAST_THUNK = 21,
    RET_SMALL = 30, RET_BIG, RET_FUN, UPDATE_FRAME, CATCH_FRAME, UNDERFLOW_FRAME, STOP_FRAME,
    STACK = 53, ATOMICALLY_FRAME = 55, CATCH_RETRY_FRAME, CATCH_STM_FRAME, LAST_CLOSURE = 65,
};

typedef struct {
    union { Word bitmap; int32_t large_bitmap_offset; };
    uint32_t type, srt;
} InfoTable;

typedef struct {
    Word info;
    uint32_t words, flags;
    Word top;
} ChunkHeader;

#define TAG_MASK ((Word)7)
#define SMALL_SIZE_MASK 0x3f
/* Between two calls, so many words on top may be arguments or a frame in the making. */
#define MOST_LOOSE_WORDS 96
#define CONVINCING_FRAMES 8
/* These bound the time that one sample takes. */
#define INNER_FRAMES 512
#define MOST_STEPS 8192
#define MOST_CHUNKS 40
#define MOST_THUNKS 4
#define LONGEST_CYCLE 4

bool labkit_read(void *copy, Word address, size_t bytes) {
    struct iovec to = {copy, bytes}, from = {(void *)address, bytes};
    return process_vm_readv(getpid(), &to, 1, &from, 1, 0) == (ssize_t)bytes;
}

/* Reads ahead, but never as far as `end`. */
bool labkit_word_at(Workspace *space, Word address, Word end, Word *word) {
    if (address % sizeof(Word) || address >= end) return false;
    if (address < space->window_start || address >= space->window_end) {
        size_t bytes = end - address < sizeof space->window ? end - address : sizeof space->window;
        space->window_start = space->window_end = address;
        if (!labkit_read(space->window, address, bytes)) return false;
        space->window_end += bytes;
    }
    *word = space->window[(address - space->window_start) / sizeof(Word)];
    return true;
}

static const InfoTable *table_of(Word info) { return (const InfoTable *)info - 1; }

static uint32_t type_of(Word info) {
    return info % sizeof(Word) == 0 && labkit_is_code(info) ? table_of(info)->type : 0;
}

/* 0 for what is no closure. During a collection, it may have left a forwarding address. */
Word labkit_info_of(Word closure) {
    Word info;
    if (!labkit_read(&info, closure & ~TAG_MASK, sizeof info)) return 0;
    if (info & 1 && !labkit_read(&info, info & ~TAG_MASK, sizeof info)) return 0;
    return type_of(info) >= FIRST_CLOSURE && type_of(info) <= LAST_CLOSURE ? info : 0;
}

/* `room` is all that the chunk can hold. `saved_top` is stale while its thread runs. */
bool labkit_chunk_at(Word chunk, Span *room, Word *saved_top) {
    ChunkHeader header;
    if (!labkit_read(&header, chunk, sizeof header) || type_of(header.info) != STACK) return false;
    room->top = chunk + sizeof header;
    room->end = room->top + header.words * sizeof(Word);
    *saved_top = header.top;
    return header.top >= room->top && header.top <= room->end;
}

/* The size of the frame on top, or 0 if there is none that fits. */
static Word frame_bytes(Workspace *space, Span stack, Word *info) {
    Word words;
    if (!labkit_word_at(space, stack.top, stack.end, info)) return 0;
    switch (type_of(*info)) {
    case RET_FUN:
        if (!labkit_word_at(space, stack.top + sizeof(Word), stack.end, &words)) return 0;
        words += 2;
        break;
    case RET_BIG:
        if (!labkit_read(&words, *info + table_of(*info)->large_bitmap_offset, sizeof words))
            return 0;
        break;
    case RET_SMALL: case UPDATE_FRAME: case CATCH_FRAME: case UNDERFLOW_FRAME: case STOP_FRAME:
    case ATOMICALLY_FRAME: case CATCH_RETRY_FRAME: case CATCH_STM_FRAME:
        words = table_of(*info)->bitmap & SMALL_SIZE_MASK;
        break;
    default:
        return 0;
    }
    return words < (stack.end - stack.top) / sizeof(Word) ? (words + 1) * sizeof(Word) : 0;
}

/* A stale return address looks like a frame, but is seldom followed by a chain of them. */
static bool starts_with_frames(Workspace *space, Span stack) {
    for (int seen = 0; seen < CONVINCING_FRAMES; seen++) {
        Word info, bytes = frame_bytes(space, stack, &info);
        if (!bytes) return false;
        stack.top += bytes;
        if (type_of(info) == STOP_FRAME || type_of(info) == UNDERFLOW_FRAME)
            return stack.top == stack.end;
    }
    return true;
}

/* Recursion is folded. If there are still too many frames, those in the middle go. */
static void push(Record *record, Word info) {
    Word *frames = record->frames;
    if (record->count == MOST_FRAMES) {
        size_t quarter = MOST_FRAMES / 4;
        memmove(frames + 2 * quarter, frames + 3 * quarter, quarter * sizeof(Word));
        record->count -= quarter;
    }
    frames[record->count++] = info;
    for (uint32_t cycle = 1; cycle <= LONGEST_CYCLE && 2 * cycle <= record->count; cycle++) {
        Word *last = frames + record->count - cycle;
        if (last[-1] == info && memcmp(last - cycle, last, cycle * sizeof(Word)) == 0) {
            record->count -= cycle;
            return;
        }
    }
}

/* A thunk that ends in a tail call leaves only an update frame, which points back at it. */
static void push_closure(Workspace *space, Word slot, Word end) {
    Word closure;
    if (space->thunks_left <= 0 || !labkit_word_at(space, slot, end, &closure)) return;
    space->thunks_left--;
    Word info = labkit_info_of(closure);
    if (type_of(info) >= FIRST_FUNCTION && type_of(info) <= LAST_THUNK) push(&space->record, info);
}

/* False at the bottom of the stack. Only a chunk's last frame can be an underflow frame. */
static bool go_to_next_chunk(Span *stack) {
    Word last[2];
    Span room;
    if (!labkit_read(last, stack->end - sizeof last, sizeof last)) return false;
    Word top;
    if (type_of(last[0]) != UNDERFLOW_FRAME || !labkit_chunk_at(last[1], &room, &top)) return false;
    *stack = (Span){top, room.end};
    return true;
}

/* Adds the inner frames to the record and, `to_the_bottom`, those of the stack's last chunk. */
void labkit_walk(Workspace *space, Span stack, bool to_the_bottom) {
    for (int loose = 0; !starts_with_frames(space, stack); loose++) {
        stack.top += sizeof(Word);
        if (loose == MOST_LOOSE_WORDS || stack.top >= stack.end) return;
    }
    space->thunks_left = MOST_THUNKS;
    for (int step = 0, chunks = 0; step < MOST_STEPS && chunks < MOST_CHUNKS; step++) {
        if (step == INNER_FRAMES) {
            if (!to_the_bottom) return;
            while (go_to_next_chunk(&stack))
                if (++chunks == MOST_CHUNKS) return;
        }
        Word info, bytes = frame_bytes(space, stack, &info);
        if (!bytes) return;
        switch (table_of(info)->type) {
        case STOP_FRAME:
            space->record.is_whole = true;
            return;
        case UNDERFLOW_FRAME:
            if (!go_to_next_chunk(&stack)) return;
            chunks++;
            continue;
        case UPDATE_FRAME:
            push_closure(space, stack.top + sizeof(Word), stack.end);
            break;
        case RET_FUN:
            push_closure(space, stack.top + 2 * sizeof(Word), stack.end);
            break;
        default:
            push(&space->record, info);
        }
        stack.top += bytes;
    }
}
