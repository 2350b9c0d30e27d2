/* Follows what each thread does inside GHC's runtime, and samples allocation.
 *
 * Each __wrap_ function needs --wrap. A shared runtime calls none of them, and hides some of the
 * real ones, so those are weak. A static runtime still brings them in, since it needs something
 * else from each of their files. A profiled runtime has other layouts, and is left alone.
 */
#include "sampler.h"
#include "DerivedConstants.h"
#undef BLOCK_SIZE /* Rts.h has these again */
#undef MBLOCK_SIZE
#undef BLOCKS_PER_MBLOCK
#include "Rts.h"
#include <errno.h>
#include <string.h>

#define REAL __attribute__((weak))
#define PER_THREAD static __thread __attribute__((tls_model("initial-exec")))
/* A Capability is private to the runtime, but its Cmm code is told where the fields are. */
#define FIELD(registers, type, name) \
    (*(type *)((char *)(registers) - OFFSET_Capability_r + OFFSET_Capability_##name))

#define MOST_CAPABILITIES 256
#define SMALL_CHUNK_WORDS 128
/* From the call of StgRun down to the first word that a call from Haskell to C can push. */
#define HASKELL_FRAME_BYTES (STG_RUN_STACK_FRAME_SIZE + RESERVED_C_STACK_BYTES + 2 * sizeof(Word))
#define SEARCHED_WORDS 512
#define ARGUMENT_WORDS 16
#define LEAST_BYTES_APART (512 * 1024)
/* A long run gets about so many samples each time that its allocation triples. */
#define ALLOCATION_SAMPLES 4096
#define ARRAY_WORDS_APART (256 * 1024)

/* One call of StgRun. A callback from C makes another inside it. */
typedef struct {
    StgRegTable *volatile registers; /* NULL during a safe foreign call */
    Word c_stack;
    Span suspended;
    Word copy[SMALL_CHUNK_WORDS];
} Run;

/* One capability's allocation. The next sample is due once the block `shortened` is full. */
typedef struct {
    uint64_t accounted_bytes;
    bdescr *shortened;
    unsigned collections_seen;
    bool has_overflowed;
} __attribute__((aligned(64))) Allocator;

PER_THREAD Run *volatile current_run;
PER_THREAD volatile bool is_collecting;
PER_THREAD StgClosure **volatile being_copied;
PER_THREAD uint64_t array_words, array_words_seen, next_array_sample, random_state;

static Allocator allocators[MOST_CAPABILITIES];
static unsigned collections;
static bool is_followed;

/* Not the C library's generator, whose sequence the program may depend on. */
static uint64_t random_below(uint64_t limit) {
    if (!random_state) random_state = __builtin_ia32_rdtsc();
    random_state = random_state * 6364136223846793005u + 1442695040888963407u;
    return (random_state >> 33) % limit;
}

static Span live_part_of(StgStack *chunk) {
    return (Span){(Word)chunk->sp, (Word)(chunk->stack + chunk->stack_size)};
}

/* Time */

static bool running_chunk(StgRegTable *registers, Span *room) {
    Word chunk, saved_top;
    Word field = (Word)registers->rCurrentTSO + offsetof(StgTSO, stackobj);
    return labkit_read(&chunk, field, sizeof chunk) && labkit_chunk_at(chunk, room, &saved_top);
}

/* C code has pushed its return address and, if it uses that register, Sp. Below them is litter. */
static Word search_c_stack(Workspace *space, Span pushed, Span room) {
    if (pushed.end - pushed.top > SEARCHED_WORDS * sizeof(Word))
        pushed.top = pushed.end - SEARCHED_WORDS * sizeof(Word);
    Word word;
    if (!labkit_word_at(space, pushed.top, pushed.end, &word)) return 0;
    for (Word at = pushed.end - sizeof(Word); at >= pushed.top; at -= sizeof(Word)) {
        if (!labkit_word_at(space, at, pushed.end, &word)) return 0;
        bool is_near = pushed.end - at <= ARGUMENT_WORDS * sizeof(Word);
        if (!space->record.caller && is_near && labkit_is_code(word)) space->record.caller = word;
        if (space->record.caller && word >= room.top && word < room.end) return word;
    }
    return 0;
}

void labkit_ask_runtime(Workspace *space, Word c_stack, Word haskell_stack) {
    Record *record = &space->record;
    Run *run = current_run;
    StgRegTable *registers = run ? run->registers : NULL;
    Span room;
    Word closure;
    if (is_collecting) {
        record->kind = RECORD_COLLECTOR;
        if (labkit_read(&closure, (Word)being_copied, sizeof closure))
            record->count = (record->frames[0] = labkit_info_of(closure)) != 0;
    } else if (!run) {
        if (is_followed) record->kind = RECORD_RUNTIME;
    } else if (!registers) {
        labkit_walk(space, run->suspended, true);
    } else if (c_stack < run->c_stack && running_chunk(registers, &room)) {
        Word saved = search_c_stack(space, (Span){c_stack, run->c_stack}, room);
        bool is_intact = haskell_stack >= room.top && haskell_stack < room.end;
        if (is_intact || saved)
            labkit_walk(space, (Span){is_intact ? haskell_stack : saved, room.end}, true);
    }
}

/* Another thread's collection may move a small stack during the call, so that one is copied. */
REAL void *__real_suspendThread(StgRegTable *, bool);
void *__wrap_suspendThread(StgRegTable *registers, bool is_interruptible) {
    Run *run = current_run;
    if (run) {
        StgStack *chunk = registers->rCurrentTSO->stackobj;
        run->suspended = live_part_of(chunk);
        if (chunk->stack_size <= SMALL_CHUNK_WORDS && rtsSupportsBoundThreads()) {
            size_t bytes = run->suspended.end - run->suspended.top;
            memcpy(run->copy, chunk->sp, bytes);
            run->suspended = (Span){(Word)run->copy, (Word)run->copy + bytes};
        }
        __atomic_signal_fence(__ATOMIC_SEQ_CST);
        run->registers = NULL;
    }
    return __real_suspendThread(registers, is_interruptible);
}

REAL StgRegTable *__real_resumeThread(void *);
StgRegTable *__wrap_resumeThread(void *task) {
    StgRegTable *registers = __real_resumeThread(task);
    if (current_run) current_run->registers = registers;
    return registers;
}

/* Its parameters differ between versions, and never take more than these words. */
REAL void __real_GarbageCollect(Word, Word, Word, Word, Word, Word, Word, Word);
void __wrap_GarbageCollect(Word a, Word b, Word c, Word d, Word e, Word f, Word g, Word h) {
    being_copied = NULL;
    is_collecting = true;
    __real_GarbageCollect(a, b, c, d, e, f, g, h);
    is_collecting = false;
    __atomic_add_fetch(&collections, 1, __ATOMIC_RELAXED);
}

REAL void __real_gcWorkerThread(Capability *);
void __wrap_gcWorkerThread(Capability *capability) {
    being_copied = NULL;
    is_collecting = true;
    __real_gcWorkerThread(capability);
    is_collecting = false;
}

REAL void __real_evacuate(StgClosure **);
void __wrap_evacuate(StgClosure **pointer) {
    being_copied = pointer;
    __real_evacuate(pointer);
}

/* The threaded runtime's, when one thread collects. */
REAL void __real_evacuate1(StgClosure **);
void __wrap_evacuate1(StgClosure **pointer) {
    being_copied = pointer;
    __real_evacuate1(pointer);
}

/* Allocation */

static void record_allocation(uint64_t bytes, Word running, Span stack) {
    int saved_errno = errno;
    Workspace *space = labkit_begin_record(RECORD_ALLOCATION, bytes);
    if (space) {
        space->record.running = running;
        labkit_walk(space, stack, false);
        labkit_end_record(space);
    }
    errno = saved_errno;
}

static Allocator *allocator_of(StgRegTable *registers) {
    uint32_t number = FIELD(registers, uint32_t, no);
    return number < MOST_CAPABILITIES ? &allocators[number] : NULL;
}

static int64_t unaccounted_bytes(StgRegTable *registers, const Allocator *allocator) {
    return FIELD(registers, uint64_t, total_allocated) * sizeof(Word) - allocator->accounted_bytes;
}

/* A full nursery is a point chosen by bytes, but a loop would reach it at one place every time. So
 * the first block of the next gets a random length, and the thread is asked to pause at its end.
 * The scheduler then goes on with the same thread, and the runtime's totals stay as they were.
 */
static void plan_allocation_sample(StgRegTable *registers, Allocator *allocator) {
    bdescr *block = registers->rCurrentNursery;
    unsigned collected = __atomic_load_n(&collections, __ATOMIC_RELAXED);
    bool is_new = allocator->has_overflowed || allocator->collections_seen != collected;
    allocator->collections_seen = collected;
    int64_t least_bytes = LEAST_BYTES_APART + allocator->accounted_bytes / ALLOCATION_SAMPLES;
    if (is_new && !allocator->shortened && block->blocks == 1 && block->free == block->start &&
        unaccounted_bytes(registers, allocator) >= least_bytes) {
        uint64_t skipped_words = random_below(BLOCK_SIZE_W);
        block->free += skipped_words;
        FIELD(registers, uint64_t, total_allocated) -= skipped_words;
        allocator->shortened = block;
    }
    if (allocator->shortened) FIELD(registers, int, interrupt) = 1;
}

/* Arrays and stacks bypass the nursery, so they are sampled apart, at random numbers of words. */
static uint64_t array_bytes_due(void) {
    uint64_t samples = 0;
    if (!next_array_sample) next_array_sample = 1 + random_below(ARRAY_WORDS_APART);
    for (; next_array_sample <= array_words; samples++)
        next_array_sample += ARRAY_WORDS_APART / 2 + random_below(ARRAY_WORDS_APART);
    return samples * ARRAY_WORDS_APART * sizeof(Word);
}

static void record_paused_thread(StgRegTable *registers, int64_t bytes) {
    if (bytes <= 0) return;
    StgStack *chunk = registers->rCurrentTSO->stackobj;
    /* A thunk that found no room is to be entered again. */
    Word thunk = chunk->sp[0] == (Word)&stg_enter_info ? labkit_info_of(chunk->sp[1]) : 0;
    record_allocation(bytes, thunk, live_part_of(chunk));
}

static void take_allocation_sample(StgRegTable *registers, Allocator *allocator) {
    if (registers->rRet == StackOverflow) {
        array_words += RtsFlags.GcFlags.stkChunkSize;
        record_paused_thread(registers, array_bytes_due());
    }
    allocator->accounted_bytes += (array_words - array_words_seen) * sizeof(Word);
    array_words_seen = array_words;
    allocator->has_overflowed = registers->rRet == HeapOverflow;
    bool has_paused = registers->rRet == ThreadYielding && allocator->shortened &&
                      allocator->shortened != registers->rCurrentNursery;
    if (!has_paused) return;
    allocator->shortened = NULL;
    int64_t bytes = unaccounted_bytes(registers, allocator);
    if (bytes > 0) allocator->accounted_bytes += bytes;
    record_paused_thread(registers, bytes);
}

REAL StgRegTable *__real_StgRun(StgFunPtr, StgRegTable *);
StgRegTable *__wrap_StgRun(StgFunPtr code, StgRegTable *registers) {
    if (!labkit_is_sampling || rts_isProfiled()) return __real_StgRun(code, registers);
    if (!is_followed) is_followed = true;
    Allocator *allocator = allocator_of(registers);
    if (allocator) plan_allocation_sample(registers, allocator);

    Run run, *outer = current_run;
    __asm__ volatile("mov %%rsp, %0" : "=r"(run.c_stack));
    run.c_stack -= HASKELL_FRAME_BYTES;
    run.registers = registers;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    current_run = &run;
    registers = __real_StgRun(code, registers); /* after a foreign call, another capability's */
    current_run = outer;

    if ((allocator = allocator_of(registers))) take_allocation_sample(registers, allocator);
    return registers;
}

static __attribute__((noinline)) void sample_array(Word haskell_stack, Word caller) {
    uint64_t bytes = array_bytes_due();
    Span room;
    StgRegTable *registers = current_run->registers;
    if (!bytes || !registers || !running_chunk(registers, &room)) return;
    if (haskell_stack >= room.top && haskell_stack < room.end)
        record_allocation(bytes, caller, (Span){haskell_stack, room.end});
}

/* A macro, since Sp is what the wrapper's own frame has saved of rbp. */
#define COUNT_ARRAY(array, words) \
    if ((array) && current_run && (array_words += (words)) >= next_array_sample) \
    sample_array(*(Word *)__builtin_frame_address(0), (Word)__builtin_return_address(0))

REAL StgPtr __real_allocateMightFail(Capability *, W_);
StgPtr __wrap_allocateMightFail(Capability *capability, W_ words) {
    StgPtr array = __real_allocateMightFail(capability, words);
    COUNT_ARRAY(array, words);
    return array;
}

REAL StgPtr __real_allocatePinned(Capability *, W_, W_, W_);
StgPtr __wrap_allocatePinned(Capability *capability, W_ words, W_ alignment, W_ offset) {
    StgPtr array = __real_allocatePinned(capability, words, alignment, offset);
    COUNT_ARRAY(array, words);
    return array;
}
