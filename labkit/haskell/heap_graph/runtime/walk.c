/* Finds every live closure, and gives each one holder. Changes nothing in the heap.
 *
 * The roots are taken in the order of how long they last: top-level values, stable pointers, then
 * each thread's frames from the oldest. Each root holds all that it reaches and no earlier one
 * does, by the shortest path. So a table belongs to `main`'s IORef, and not to a lookup under way.
 * Static closures take no heap, so they are only marked.
 */
#include "graph.h"
#include <string.h>
#include <unistd.h>

#define CODE_SLOTS (1 << 20)
#define MOST_SHORTCUTS 64
#define LOOK_AHEAD 8
#define TOO_LARGE 5
#define IS_FRAME 1 /* in the low bit of a pending address */

/* The runtime's private names are weak, so that no link fails for want of them. */
extern void markStablePtrTable(void (*)(void *, StgClosure **), void *) __attribute__((weak));
extern void markCAFs(void (*)(void *, StgClosure **), void *) __attribute__((weak));
extern StgTSO *nonmoving_threads __attribute__((weak));
extern StgTSO *nonmoving_old_threads __attribute__((weak));
extern StgWeak *nonmoving_weak_ptr_list __attribute__((weak));
extern StgWeak *nonmoving_old_weak_ptr_list __attribute__((weak));
extern char __executable_start, _end;

typedef struct {
    StgWord address;
    Node source;
    uint8_t field;
} Pending;

typedef struct {
    Node first;
    uint32_t live_words;
} PinnedBlock;

static Graph *graph;
static OnValue *on_value;
static bool selects;
static Node current, first_beyond_stacks, *node_at;
static Pending *pending, *level;
static StgClosure **statics;
static size_t pending_count, static_count;
static uint8_t *is_marked;
static uint32_t *code_slots, *shape_slots;
static PinnedBlock *pinned;

static bool in_heap(const void *p) {
    return (StgWord)p >= graph->heap_start && (StgWord)p < graph->heap_end;
}

static bool in_image(const void *p) {
    return (const char *)p >= &__executable_start && (const char *)p < &_end;
}

/* No closure is smaller than two words. */
static Node *number_of(const void *p) { return &node_at[((StgWord)p - graph->heap_start) / 16]; }

static bool is_constructor(const StgInfoTable *info) {
    return info->type >= CONSTR && info->type <= CONSTR_NOCAF;
}

/* Past evaluated thunks, and selections from evaluated records, as a major collection goes. */
static StgClosure *shortened(StgClosure *p, int *shortcuts) {
    for (p = UNTAG_CLOSURE(p); in_heap(p) && --*shortcuts > 0;) {
        const StgInfoTable *info = get_itbl(p);
        StgClosure *next = UNTAG_CLOSURE(((StgInd *)p)->indirectee);
        if (info->type == BLACKHOLE) {
            StgHalfWord owner = get_itbl(next)->type;
            if (owner == TSO || owner == BLOCKING_QUEUE) break;
        } else if (info->type == THUNK_SELECTOR && selects) {
            StgClosure *record = shortened(((StgSelector *)p)->selectee, shortcuts);
            if (!is_constructor(get_itbl(record))) break;
            next = UNTAG_CLOSURE(record->payload[info->layout.selector_offset]);
        } else if (info->type != IND) {
            break;
        }
        p = next;
    }
    return p;
}

static void push(const void *address, Node source, StgWord field) {
    uint8_t position = field < LAST_FIELD ? field : LAST_FIELD;
    pending[pending_count++] = (Pending){(StgWord)address, source, position};
}

static void mark_static(StgClosure *p) {
    StgWord word = ((char *)p - &__executable_start) / sizeof(StgWord);
    if (is_marked[word / 8] >> word % 8 & 1) return;
    is_marked[word / 8] |= 1 << word % 8;
    statics[static_count++] = p;
}

static void follow_field(const void *tagged, StgWord field) {
    StgClosure *p = UNTAG_CLOSURE((StgClosure *)tagged);
    if (in_heap(p)) push(p, current, field);
    else if (in_image(p)) mark_static(p);
}

static void follow(const void *tagged) { follow_field(tagged, 0); }

static void follow_all(StgClosure *const *fields, StgWord count) {
    for (StgWord each = 0; each < count; each++) follow(fields[each]);
}

static void follow_by_bitmap(StgClosure **fields, StgWord count, const StgWord *bits) {
    for (StgWord each = 0; each < count; each++)
        if (!(bits[each / 64] >> each % 64 & 1)) follow(fields[each]);
}

static void follow_call(StgClosure *function, StgClosure **arguments, StgWord count) {
    const StgFunInfoTable *info = get_fun_itbl(UNTAG_CLOSURE(function));
    StgHalfWord kind = info->f.fun_type;
    follow(function);
    if (kind == ARG_GEN_BIG) {
        follow_by_bitmap(arguments, count, GET_FUN_LARGE_BITMAP(info)->bitmap);
    } else if (kind == ARG_BCO) {
        follow_by_bitmap(arguments, count, BCO_BITMAP_BITS(UNTAG_CLOSURE(function)));
    } else {
        StgWord bits = BITMAP_BITS(kind == ARG_GEN ? info->f.b.bitmap : stg_arg_bitmaps[kind]);
        follow_by_bitmap(arguments, count, &bits);
    }
}

static void follow_frame(StgClosure *frame) {
    const StgInfoTable *info = get_itbl(frame);
    if (info->type == RET_FUN) {
        StgRetFun *call = (StgRetFun *)frame;
        follow_call(call->fun, call->payload, call->size);
    } else if (info->type == RET_BCO) {
        StgClosure *code = ((StgClosure **)frame)[1];
        follow(code);
        follow_by_bitmap((StgClosure **)frame + 2, BCO_BITMAP_SIZE(code), BCO_BITMAP_BITS(code));
    } else if (info->type == RET_BIG) {
        const StgLargeBitmap *bitmap = GET_LARGE_BITMAP(info);
        follow_by_bitmap((StgClosure **)frame + 1, bitmap->size, bitmap->bitmap);
    } else {
        StgWord bits = BITMAP_BITS(info->layout.bitmap);
        follow_by_bitmap((StgClosure **)frame + 1, BITMAP_SIZE(info->layout.bitmap), &bits);
    }
}

/* Returns their words, which are then not their container's. */
static StgWord follow_frames(StgPtr top, StgPtr bottom) {
    for (StgPtr frame = top; frame < bottom; frame += stack_frame_sizeW((StgClosure *)frame))
        push((char *)frame + IS_FRAME, current, 0);
    return bottom - top;
}

static void follow_top_level_references(const StgInfoTable *info) {
    if (!info->srt) return;
    if (info->type >= THUNK && info->type <= THUNK_STATIC) {
        follow(GET_SRT(itbl_to_thunk_itbl(info)));
    } else if (info->type >= FUN && info->type <= FUN_STATIC) {
        follow(GET_FUN_SRT(itbl_to_fun_itbl(info)));
    } else if (info->type == RET_SMALL || info->type == RET_BIG) {
        follow(GET_SRT(itbl_to_ret_itbl(info)));
    }
}

static const char *constructor_name(const StgInfoTable *pointer) {
    return GET_CON_DESC(CON_INFO_PTR_TO_STRUCT(pointer));
}

/* Each place that makes a constructor has an info table of its own. */
static uint32_t shape_of_constructor(uint32_t code) {
    const char *name = constructor_name(graph->codes[code].pointer);
    StgWord slot = 0;
    for (const char *letter = name; *letter; letter++) slot = heap_mix(slot + *letter);
    for (;; slot++) {
        uint32_t *known = &shape_slots[slot % CODE_SLOTS];
        if (!*known) *known = code;
        if (!strcmp(name, constructor_name(graph->codes[*known].pointer))) return *known;
    }
}

static uint32_t shape_of(uint32_t code, const StgInfoTable *info) {
    if (is_constructor(info)) return shape_of_constructor(code);
    if (graph->codes[code].is_thunk) return CODE_SLOTS + THUNK;
    switch (info->type) {
    case MVAR_CLEAN ... MVAR_DIRTY: return CODE_SLOTS + MVAR_CLEAN;
    case MUT_VAR_CLEAN ... MUT_VAR_DIRTY: return CODE_SLOTS + MUT_VAR_CLEAN;
    case MUT_ARR_PTRS_CLEAN ... MUT_ARR_PTRS_FROZEN_CLEAN:
    case SMALL_MUT_ARR_PTRS_CLEAN ... SMALL_MUT_ARR_PTRS_FROZEN_CLEAN:
        return CODE_SLOTS + MUT_ARR_PTRS_CLEAN;
    default: return code;
    }
}

/* In each of these constructors, the last word is the length. */
static uint8_t slice_unit(const char *name) {
    static const char *const endings[] = {
        ":Data.Text.Internal.Text",     ":Data.Text.Internal.Lazy.Chunk",
        ":Data.ByteString.Internal.PS", ":Data.ByteString.Internal.Type.BS",
        ":Data.ByteString.Internal.BS", ":Data.ByteString.Lazy.Internal.Chunk",
    };
    const char *ending = strchr(name, ':');
    for (size_t each = 0; ending && each < sizeof endings / sizeof *endings; each++)
        if (!strcmp(ending, endings[each])) return strncmp(name, "text-1.", 7) ? 1 : 2;
    return 0;
}

static uint32_t code_of(const StgInfoTable *pointer, bool is_frame) {
    StgWord slot = heap_mix((StgWord)pointer);
    for (uint32_t known; (known = code_slots[slot % CODE_SLOTS]); slot++)
        if (graph->codes[known].pointer == pointer) return known;
    if (graph->code_count == CODE_SLOTS / 2) _exit(TOO_LARGE);
    uint32_t code = code_slots[slot % CODE_SLOTS] = graph->code_count++;
    const StgInfoTable *info = INFO_PTR_TO_STRUCT(pointer);
    Code *entry = &graph->codes[code];
    entry->pointer = pointer;
    entry->is_frame = is_frame;
    entry->is_thunk = (info->type >= THUNK && info->type <= THUNK_0_2) ||
                      info->type == THUNK_SELECTOR || info->type == AP;
    entry->slice_unit = is_constructor(info) ? slice_unit(constructor_name(pointer)) : 0;
    entry->shape = shape_of(code, info);
    if (info->type != THUNK_STATIC) follow_top_level_references(info);
    return code;
}

static void add_node(const Pending *edge, const StgInfoTable *pointer, bool is_frame) {
    current = graph->nodes++;
    graph->code[current] = code_of(pointer, is_frame);
    graph->holder[current] = edge->source;
    graph->field[current] = edge->field;
}

static void note_place(const void *address) {
    graph->extra[current] = ((StgWord)address - graph->heap_start) / sizeof(StgWord);
}

static void add_frame(StgClosure *frame, Node stack) {
    add_node(&(Pending){.source = stack}, frame->header.info, true);
    graph->words[current] = stack_frame_sizeW(frame);
    note_place(frame);
}

static void note_pinned(const StgClosure *array, StgWord words) {
    const bdescr *block = Bdescr((StgPtr)array);
    if (!(block->flags & BF_PINNED) || block->blocks != 1) return;
    PinnedBlock *entry = &pinned[((StgWord)array - graph->heap_start) / BLOCK_SIZE];
    if (!entry->first) entry->first = current;
    entry->live_words += words;
}

static void follow_thread(StgTSO *thread) {
    follow(thread->stackobj);
    follow(thread->trec);
    follow(thread->bq);
    follow(thread->blocked_exceptions);
#if GHC_VERSION >= 906
    follow(thread->label);
#endif
}

/* An entry is longer in the threaded runtime, and this file is compiled once for both. */
static void follow_transaction(StgTRecChunk *chunk) {
    StgClosure **entry = (StgClosure **)chunk->entries;
    follow(chunk->prev_chunk);
    for (StgWord each = 0; each < chunk->next_entry_idx; each++) {
        follow_all(entry, 3);
        entry += rtsSupportsBoundThreads() ? 4 : 3;
    }
}

/* Returns the words that are the closure's own. */
static StgWord follow_closure(StgClosure *p) {
    const StgInfoTable *info = get_itbl(p);
    StgWord words = closure_sizeW_(p, info), pointers = info->layout.payload.ptrs;
    if (graph->codes[graph->code[current]].is_thunk) note_place(p);
    switch (info->type) {
    case CONSTR ... CONSTR_NOCAF: {
        uint8_t unit = graph->codes[graph->code[current]].slice_unit;
        if (unit) graph->extra[current] = unit * ((StgWord *)p)[words - 1];
        if (!pointers && on_value) on_value(p, graph->code[current]);
        for (StgWord each = 0; each < pointers; each++) follow_field(p->payload[each], each);
        break;
    }
    case THUNK ... THUNK_0_2: follow_all(((StgThunk *)p)->payload, pointers); break;
    case THUNK_SELECTOR: follow(((StgSelector *)p)->selectee); break;
    case IND: case BLACKHOLE: follow(((StgInd *)p)->indirectee); break;
    case AP: follow_call(((StgAP *)p)->fun, ((StgAP *)p)->payload, ((StgAP *)p)->n_args); break;
    case PAP: follow_call(((StgPAP *)p)->fun, ((StgPAP *)p)->payload, ((StgPAP *)p)->n_args); break;
    case AP_STACK:
        follow(((StgAP_STACK *)p)->fun);
        return words - follow_frames((StgPtr)((StgAP_STACK *)p)->payload, (StgPtr)p + words);
    case STACK:
        note_place(p);
        return words - follow_frames(((StgStack *)p)->sp, (StgPtr)p + words);
#ifdef CONTINUATION
    case CONTINUATION: return words - follow_frames(((StgContinuation *)p)->stack, (StgPtr)p + words);
#endif
    case TSO: follow_thread((StgTSO *)p); break;
    case TREC_CHUNK: follow_transaction((StgTRecChunk *)p); break;
    case MUT_ARR_PTRS_CLEAN ... MUT_ARR_PTRS_FROZEN_CLEAN:
        follow_all(((StgMutArrPtrs *)p)->payload, ((StgMutArrPtrs *)p)->ptrs);
        break;
    case SMALL_MUT_ARR_PTRS_CLEAN ... SMALL_MUT_ARR_PTRS_FROZEN_CLEAN:
        follow_all(((StgSmallMutArrPtrs *)p)->payload, ((StgSmallMutArrPtrs *)p)->ptrs);
        break;
    case BCO: follow_all(p->payload, 3); break;
    case WEAK:
        follow(((StgWeak *)p)->cfinalizers);
        follow(((StgWeak *)p)->value);
        follow(((StgWeak *)p)->finalizer);
        break;
    case ARR_WORDS: note_pinned(p, words); break;
    case COMPACT_NFDATA: return ((StgCompactNFData *)p)->totalW;
    case WHITEHOLE: break;
    default: follow_all(p->payload, pointers);
    }
    return words;
}

/* A compact region lives or dies as a whole. Only its first megablock has block descriptors. */
static StgClosure *region_or_itself(StgClosure *p) {
    const bdescr *block = Bdescr((StgPtr)p);
    if (!(block->flags & BF_COMPACT)) return p;
    if (!block->blocks) block = block->link;
    return (StgClosure *)((StgCompactNFDataBlock *)block->start)->owner;
}

static void visit(Pending edge) {
    if (edge.address & IS_FRAME) {
        StgClosure *frame = (StgClosure *)(edge.address - IS_FRAME);
        add_frame(frame, edge.source);
        return follow_frame(frame);
    }
    int shortcuts = MOST_SHORTCUTS;
    StgClosure *p = shortened((StgClosure *)edge.address, &shortcuts);
    if (!in_heap(p)) return follow(p);
    if (edge.source && get_itbl(p)->type == WEAK) return; /* it lives as long as its key */
    p = region_or_itself(p);
    Node *number = number_of(p);
    if (!*number) {
        add_node(&edge, p->header.info, false);
        *number = current;
        graph->words[*number] = follow_closure(p);
    } else if (*number >= first_beyond_stacks && graph->holder[*number] != edge.source) {
        graph->edges[graph->edge_count++] = (Edge){edge.source, *number, edge.field};
    }
}

/* An evaluated top-level value has lost its info table, but has kept a pointer to it. */
static void visit_static(StgClosure *p) {
    const StgInfoTable *info = get_itbl(p);
    current = 0;
    if (info->type == IND_STATIC) {
        StgIndStatic *value = (StgIndStatic *)p;
        if (in_heap(value->indirectee)) add_node(&(Pending){0}, value->saved_info, false);
        follow(value->indirectee);
        return;
    }
    follow_top_level_references(info);
    if (is_constructor(info) || info->type == FUN_STATIC)
        follow_all(p->payload, info->layout.payload.ptrs);
}

static void visit_level(void) {
    Pending *edges = pending;
    size_t count = pending_count;
    pending = level;
    level = edges;
    pending_count = 0;
    for (size_t each = 0; each < count; each++) {
        if (each + LOOK_AHEAD < count) {
            const void *soon = (const void *)edges[each + LOOK_AHEAD].address;
            __builtin_prefetch(soon);
            __builtin_prefetch(number_of(soon));
        }
        visit(edges[each]);
    }
}

static void finish(void) {
    while (pending_count || static_count) {
        if (pending_count) visit_level();
        else visit_static(statics[--static_count]);
    }
    current = 0;
}

/* Not by index, since a generation's record is longer in the threaded runtime. */
static generation *older(generation *each) { return each == oldest_gen ? NULL : each->to; }

/* A program that can load code, as GHC itself can, keeps every top-level value. */
static void follow_kept_value(void *unused STG_UNUSED, StgClosure **value) {
    follow((char *)value - offsetof(StgIndStatic, indirectee));
}

static void follow_stable_pointer(void *unused STG_UNUSED, StgClosure **root) { follow(*root); }

/* Adds the thread, its chunks of stack and its frames from the top, and follows none of them. */
static void add_thread(StgTSO *thread) {
    add_node(&(Pending){0}, thread->header.info, false);
    Node number = *number_of(thread) = current;
    graph->words[number] = closure_sizeW((StgClosure *)thread);
    note_place(thread);
    for (StgStack *chunk = thread->stackobj, *next; chunk; chunk = next) {
        add_node(&(Pending){.source = number}, chunk->header.info, false);
        Node stack = *number_of(chunk) = current;
        note_place(chunk);
        graph->words[stack] = chunk->sp - (StgPtr)chunk;
        next = NULL;
        StgPtr end = chunk->stack + chunk->stack_size;
        for (StgPtr at = chunk->sp; at < end; at += graph->words[current]) {
            add_frame((StgClosure *)at, stack);
            if (get_itbl((StgClosure *)at)->type == UNDERFLOW_FRAME)
                next = ((StgUnderflowFrame *)at)->next_chunk;
        }
    }
}

static size_t list_threads(StgTSO *thread, StgTSO **list, size_t count) {
    for (; thread != END_TSO_QUEUE; thread = thread->global_link) list[count++] = thread;
    return count;
}

static bool is_more_like_main(const StgTSO *thread, const StgTSO *other) {
    return thread->bound && (!other->bound || thread->id < other->id);
}

static void add_threads(void) {
    StgTSO **list = (StgTSO **)level;
    size_t count = 0, first = 0;
    for (generation *each = g0; each; each = older(each))
        count = list_threads(each->threads, list, count);
    if (RtsFlags.GcFlags.useNonmoving) {
        count = list_threads(nonmoving_threads, list, count);
        count = list_threads(nonmoving_old_threads, list, count);
    }
    for (size_t each = 0; each < count; each++)
        if (is_more_like_main(list[each], list[first])) first = each;
    for (size_t each = 0; each < count; each++)
        if (each != first && !*number_of(list[each])) add_thread(list[each]);
    if (count) add_thread(list[first]);
    first_beyond_stacks = graph->nodes;
}

/* Backwards, so that the main thread comes first, and in each the oldest frame. */
static void visit_threads(void) {
    for (Node node = first_beyond_stacks - 1; node; node--) {
        const Code *code = &graph->codes[graph->code[node]];
        void *place = (StgPtr)graph->heap_start + graph->extra[node];
        current = node;
        if (code->is_frame) follow_frame(place);
        else if (!graph->holder[node]) follow_thread(place);
        finish();
    }
}

static void visit_weak_pointers(StgWeak *weak) {
    for (; weak; weak = weak->link) {
        int shortcuts = MOST_SHORTCUTS;
        StgClosure *key = shortened(weak->key, &shortcuts);
        if (*number_of(weak) || (in_heap(key) && !*number_of(region_or_itself(key)))) continue;
        follow(weak);
        finish();
    }
}

/* A weak pointer's value lives as long as its key, and may hold the key of another. */
static void visit_all_weak_pointers(void) {
    for (Node before = 0; before != graph->nodes;) {
        before = graph->nodes;
        for (generation *each = g0; each; each = older(each))
            visit_weak_pointers(each->weak_ptr_list);
        if (!RtsFlags.GcFlags.useNonmoving) continue;
        visit_weak_pointers(nonmoving_weak_ptr_list);
        visit_weak_pointers(nonmoving_old_weak_ptr_list);
    }
}

/* One live array keeps its whole block, so the first in each is charged with the rest. */
static void charge_pinned_blocks(StgWord blocks) {
    for (StgWord each = 0; each < blocks; each++) {
        if (!pinned[each].first) continue;
        const bdescr *block = Bdescr((StgPtr)(graph->heap_start + each * BLOCK_SIZE));
        StgInt wasted = block->free - block->start - pinned[each].live_words;
        if (wasted <= 0) continue;
        graph->words[pinned[each].first] += wasted;
        graph->extra[pinned[each].first] = wasted;
    }
}

static void find_heap(void) {
    void *state = NULL, *block = getFirstMBlock(&state);
    graph->heap_start = (StgWord)block;
    for (; block; block = getNextMBlock(&state, block))
        graph->heap_end = (StgWord)block + MBLOCK_SIZE;
    if (graph->heap_end - graph->heap_start >= MOST_HEAP_BYTES) _exit(TOO_LARGE);
}

void heap_walk(Graph *result, bool follows_major_collection, OnValue *callback) {
    graph = result;
    *graph = (Graph){.nodes = 1, .code_count = 1};
    on_value = callback;
    selects = !follows_major_collection;
    current = 0;
    find_heap();
    size_t heap_bytes = graph->heap_end - graph->heap_start;
    size_t image_words = (&_end - &__executable_start) / sizeof(StgWord) + 8;
    size_t most = heap_bytes / sizeof(StgWord) + image_words;
    graph->code = heap_reserve(most * sizeof *graph->code);
    graph->words = heap_reserve(most * sizeof *graph->words);
    graph->holder = heap_reserve(most * sizeof *graph->holder);
    graph->field = heap_reserve(most * sizeof *graph->field);
    graph->extra = heap_reserve(most * sizeof *graph->extra);
    graph->edges = heap_reserve(most * sizeof *graph->edges);
    graph->codes = heap_reserve(CODE_SLOTS / 2 * sizeof *graph->codes);
    void *own[] = {
        node_at = heap_reserve(heap_bytes / 16 * sizeof *node_at),
        pending = heap_reserve(most * sizeof *pending),
        level = heap_reserve(most * sizeof *level),
        statics = heap_reserve(image_words * sizeof *statics),
        is_marked = heap_reserve(image_words / 8),
        code_slots = heap_reserve(CODE_SLOTS * sizeof *code_slots),
        shape_slots = heap_reserve(CODE_SLOTS * sizeof *shape_slots),
        pinned = heap_reserve(heap_bytes / BLOCK_SIZE * sizeof *pinned),
    };

    add_threads();
    markCAFs(follow_kept_value, NULL);
    finish();
    markStablePtrTable(follow_stable_pointer, NULL);
    finish();
    visit_threads();
    visit_all_weak_pointers();
    charge_pinned_blocks(heap_bytes / BLOCK_SIZE);

    for (size_t each = 0; each < sizeof own / sizeof *own; each++) heap_release(own[each]);
    for (Node node = 1; node < graph->nodes; node++) {
        graph->codes[graph->code[node]].closures++;
        graph->codes[graph->code[node]].words += graph->words[node];
    }
}
