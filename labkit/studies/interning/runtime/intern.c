/* Shares small one-word constructors inside GHC's own collector.
 *
 * The collector's evacuate() switches on a closure's type, and its case for one-word constructors
 * is where it shares Int and Char. At start-up, that one entry of the switch is pointed here, so no
 * other closure costs anything. The environment is read then too:
 *   LABKIT_INTERN        per-constructor (the default), int-table or control
 *   LABKIT_INTERN_RANGE  LOWEST:HIGHEST, by default the runtime's own -16:255
 */
#include "closures.h"
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#ifndef INTERN_SLOTS
#define INTERN_SLOTS 4096 /* constructors that can be shared; a power of two */
#endif
#define MOST_PROBES 16
#define LARGEST_VALUE (1 << 20)

typedef enum { CONTROL, INT_TABLE, PER_CONSTRUCTOR, IGNORE_TAG } Policy;

/* A payload is shared if ((payload - lowest) & mask) < count, and that is its place in `table`. */
typedef struct {
    const StgInfoTable *info;
    StgWord lowest, mask, count;
    Small *table;
    StgWord tag;
    const StgInfoTable *shared_info;
} __attribute__((aligned(64))) Constructor;

static Policy policy;
static Bounds range = {MIN_INTLIKE, MAX_INTLIKE};
static Small *int_table;
__attribute__((used)) static Constructor constructors[INTERN_SLOTS];
static bool is_registering;

static void refuse(const char *reason) {
    fprintf(stderr, "The interning wrapper cannot work: %s.\n", reason);
    exit(2);
}

static size_t count_of(Bounds bounds) {
    return bounds.lowest > bounds.highest ? 0 : bounds.highest - bounds.lowest + 1;
}

/* Outside the heap, where the collector takes a one-word constructor for static and leaves it.
 * Entries are filled on first use, so only the pages that hold a used value take memory. */
static Small *new_table(size_t count) {
    const int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
    Small *table = mmap(NULL, count * sizeof(Small), PROT_READ | PROT_WRITE, flags, -1, 0);
    if (table == MAP_FAILED) return NULL;
    madvise(table, count * sizeof(Small), MADV_NOHUGEPAGE);
    return table;
}

static bool fits_runtime_table(Bounds bounds) {
    return bounds.lowest >= MIN_INTLIKE && bounds.highest <= MAX_INTLIKE;
}

static Policy read_policy(const char *name) {
    if (!name || !strcmp(name, "per-constructor")) return PER_CONSTRUCTOR;
    if (!strcmp(name, "int-table")) return INT_TABLE;
#ifdef INTERN_UNSAFE /* gives wrong answers: it is there to test the proposal's word on tags */
    if (!strcmp(name, "ignore-tag")) return IGNORE_TAG;
#endif
    if (strcmp(name, "control")) refuse("set LABKIT_INTERN to per-constructor, int-table or control");
    return CONTROL;
}

static void configure(void) {
    policy = read_policy(getenv("LABKIT_INTERN"));
    const char *given = getenv("LABKIT_INTERN_RANGE");
    char rest;
    if (given && (sscanf(given, "%9ld:%9ld%c", &range.lowest, &range.highest, &rest) != 2 ||
                  !count_of(range) || range.lowest < -LARGEST_VALUE || range.highest > LARGEST_VALUE))
        refuse("set LABKIT_INTERN_RANGE like -16:255, within 1048576 of zero");
    if (policy == INT_TABLE || policy == IGNORE_TAG) {
        int_table = fits_runtime_table(range) ? (Small *)INTLIKE_CLOSURE(range.lowest)
                                              : new_table(count_of(range));
        if (!int_table) refuse("there is no room for its table");
    }
}

static void register_constructor(Constructor *slot, const StgInfoTable *info) {
    Bounds type = payload_bounds(info);
    Bounds shared = {stg_max(type.lowest, range.lowest), stg_min(type.highest, range.highest)};
    bool is_left_to_runtime = (is_int(info) || is_char(info)) && fits_runtime_table(shared);
    slot->lowest = shared.lowest;
    slot->mask = payload_mask(type);
    slot->tag = stg_min(constructor_number(info) + 1, TAG_MASK);
    if (count_of(shared) && !is_left_to_runtime) {
        if (policy == PER_CONSTRUCTOR) {
            slot->table = new_table(count_of(shared));
            slot->shared_info = info;
        } else if (policy == IGNORE_TAG || (policy == INT_TABLE && constructor_number(info) == 0)) {
            slot->table = int_table + (shared.lowest - range.lowest);
            slot->shared_info = info_of(INTLIKE_CLOSURE(0));
        }
    }
    slot->count = slot->table ? count_of(shared) : 0;
    __atomic_store_n(&slot->info, info, __ATOMIC_RELEASE);
}

static inline Constructor *slot_for(const StgInfoTable *info, StgWord probe) {
    return &constructors[((StgWord)info / 32 + probe) % INTERN_SLOTS]; /* they lie 32 bytes apart */
}

/* NULL if there is no free slot, and then the constructor is never shared. */
static const Constructor *find_constructor(const StgInfoTable *info) {
    for (StgWord probe = 0; probe < MOST_PROBES; probe++) {
        Constructor *slot = slot_for(info, probe);
        if (!info_of(slot)) {
            while (__atomic_test_and_set(&is_registering, __ATOMIC_ACQUIRE)) continue;
            if (!info_of(slot)) register_constructor(slot, info);
            __atomic_clear(&is_registering, __ATOMIC_RELEASE);
        }
        if (info_of(slot) == info) return slot;
    }
    return NULL;
}

/* The tagged pointer that takes the place of `closure`; NULL if it is to be copied. */
__attribute__((used)) static StgClosure *shared_twin(const Small *closure) {
    const StgInfoTable *info = info_of(closure);
    if (!is_one_word(info)) return NULL; /* another thread has just copied it */
    const Constructor *constructor = find_constructor(info);
    if (!constructor) return NULL;
    StgWord place = ((StgWord)closure->payload - constructor->lowest) & constructor->mask;
    if (place >= constructor->count) return NULL;
    Small *entry = &constructor->table[place];
    if (!info_of(entry)) { /* threads that race here write the same words */
        entry->payload = constructor->lowest + place;
#ifdef PROFILING
        entry->profile.ccs = CCS_DONT_CARE; /* as in the runtime's own table */
#endif
        __atomic_store_n(&entry->info, constructor->shared_info, __ATOMIC_RELEASE);
    }
    return TAG_CLOSURE(constructor->tag, (StgClosure *)entry);
}

/* The cases of one switch that copy a one-word constructor and that follow an indirection. */
typedef struct {
    const uint8_t *copy, *follow;
} Cases;

__attribute__((used)) static Cases cases[2]; /* of evacuate and evacuate1 */

#ifdef PROFILING
#define PAYLOAD 24
#else
#define PAYLOAD 8
#endif
#define TEXT(value) #value
#define NUMBER(name) TEXT(name)

_Static_assert(offsetof(Small, payload) == PAYLOAD && offsetof(StgInd, indirectee) == PAYLOAD &&
                   sizeof(Small) == PAYLOAD + 8 && sizeof(Constructor) == 64 &&
                   offsetof(Constructor, table) == 32 && offsetof(Constructor, tag) == 40,
               "This runtime lays out its heap otherwise than NEW_CASE assumes.");

/* shared_twin(%rcx) in %rcx, with every other register as it was. */
__attribute__((naked, used)) static void call_shared_twin(void) {
    __asm__(".irp saved, rdx, rsi, rdi, r8, r9, r10, r11, rbp\n push %\\saved\n .endr\n"
            "mov %rsp, %rbp\n sub $512, %rsp\n and $-16, %rsp\n fxsave (%rsp)\n"
            "mov %rcx, %rdi\n call shared_twin\n mov %rax, %rcx\n"
            "fxrstor (%rsp)\n mov %rbp, %rsp\n"
            ".irp saved, rbp, r11, r10, r9, r8, rdi, rsi, rdx\n pop %\\saved\n .endr\n ret");
}

/* The new case, for a switch that has the closure in the register `q`. It is shared_twin() for a
 * constructor in its first slot and a value that was shared before. It runs in the frame of
 * evacuate(), so it keeps what it borrows just below the stack. To share, it makes an indirection
 * to the twin there, and lets the collector follow that. */
#define NEW_CASE(which, q)                                                                         \
    __attribute__((naked, aligned(64))) static void new_case_##which##_##q(void) {                 \
        __asm__("mov %rax, -16(%rsp)\n mov %rcx, -24(%rsp)\n"                                      \
                "mov (%" #q "), %rcx\n mov %ecx, %eax\n"                                           \
                "and $32 * (" NUMBER(INTERN_SLOTS) " - 1), %eax\n" /* slot_for */                  \
                "cmp %rcx, constructors(,%rax,2)\n jne 4f\n"                                       \
                "mov " NUMBER(PAYLOAD) "(%" #q "), %rcx\n"                                         \
                "sub constructors+8(,%rax,2), %rcx\n and constructors+16(,%rax,2), %rcx\n"         \
                "cmp constructors+24(,%rax,2), %rcx\n jb 2f\n"                                     \
                "1: mov -16(%rsp), %rax\n mov -24(%rsp), %rcx\n jmp *cases+16*" #which "\n"        \
                "2: imul $" NUMBER(PAYLOAD) " + 8, %rcx\n add constructors+32(,%rax,2), %rcx\n"    \
                "cmpq $0, (%rcx)\n je 4f\n or constructors+40(,%rax,2), %rcx\n"                    \
                "3: mov %rcx, -8(%rsp)\n lea -8-" NUMBER(PAYLOAD) "(%rsp), %" #q "\n"              \
                "mov -16(%rsp), %rax\n mov -24(%rsp), %rcx\n jmp *cases+16*" #which "+8\n"         \
                "4: sub $32, %rsp\n mov %" #q ", %rcx\n call call_shared_twin\n add $32, %rsp\n"   \
                "test %rcx, %rcx\n jz 1b\n jmp 3b");                                               \
    }

/* The closure outlives calls, so it is in one of these. Each has its number in the machine code. */
#define EACH_REGISTER(act, which)                                                                  \
    act(which, rbx, 3) act(which, rbp, 5) act(which, r13, 13) act(which, r14, 14) act(which, r15, 15)
#define DEFINE(which, q, number) NEW_CASE(which, q)
#define LIST(which, q, number) [which][number] = new_case_##which##_##q,

EACH_REGISTER(DEFINE, 0)
EACH_REGISTER(DEFINE, 1)
static void (*const new_cases[2][16])(void) = {EACH_REGISTER(LIST, 0) EACH_REGISTER(LIST, 1)};

/* The register from which the instruction at `code` loads a payload; -1 if it does otherwise. */
static int payload_register(const uint8_t *code) {
    bool is_load = (code[0] & 0xfa) == 0x48 && code[1] == 0x8b && code[2] >> 6 == 1;
    return is_load && code[3] == PAYLOAD ? (code[0] & 1) << 3 | (code[2] & 7) : -1;
}

/* The table of the function's first `jmp *table(,%register,8)`. */
static const uint8_t **switch_of(const uint8_t *function) {
    for (const uint8_t *code = function; code < function + 256; code++) {
        if (code[0] != 0xff || code[1] != 0x24 || (code[2] & 0xc7) != 0xc5) continue;
        uint32_t address;
        memcpy(&address, code + 3, sizeof address);
        return (const uint8_t **)(StgWord)address;
    }
    return NULL;
}

/* Both old cases must start by reading the same closure, which shows that this is the switch. */
static void patch(int which, const uint8_t *function) {
    const uint8_t **table = switch_of(function);
    int q = table ? payload_register(table[IND]) : -1;
    bool is_known = false;
    for (int offset = 0; q >= 0 && new_cases[which][q] && offset < 16; offset++)
        is_known |= payload_register(table[CONSTR_0_1] + offset) == q;
    if (!is_known) refuse("this runtime's collector is not one that it knows. Link without -debug");
    cases[which] = (Cases){table[CONSTR_0_1], table[IND]};
    /* Some linkers put the table and code in one page. */
    size_t size = sysconf(_SC_PAGESIZE);
    void *page = (void *)((StgWord)&table[CONSTR_0_1] & -size);
    if (mprotect(page, size, PROT_READ | PROT_WRITE | PROT_EXEC))
        refuse("this system does not let a program change its own code");
    table[CONSTR_0_1] = (const uint8_t *)new_cases[which][q];
    mprotect(page, size, PROT_READ | PROT_EXEC);
}

/* The second is the threaded runtime's, for a collection by one thread. */
extern const uint8_t evacuate[] __attribute__((weak)), evacuate1[] __attribute__((weak));

__attribute__((constructor)) static void start(void) {
    if (why_unreachable()) refuse(why_unreachable());
    if (!evacuate) refuse("this runtime's collector is not one that it knows");
    configure();
    patch(0, evacuate);
    if (evacuate1) patch(1, evacuate1);
}

static size_t resident_bytes(Small *table, size_t count) {
    size_t page = sysconf(_SC_PAGESIZE), total = 0;
    for (size_t at = 0; at < count * sizeof(Small); at += page) {
        unsigned char state = 0;
        mincore((char *)table + at, page, &state);
        total += (state & 1) * page;
    }
    return total;
}

/* The memory that the tables take now. The runtime's own table is there anyway, and not counted. */
size_t intern_table_bytes(void) {
    if (int_table) return fits_runtime_table(range) ? 0 : resident_bytes(int_table, count_of(range));
    size_t total = 0;
    for (size_t slot = 0; slot < INTERN_SLOTS; slot++)
        total += resident_bytes(constructors[slot].table, constructors[slot].count);
    return total;
}
