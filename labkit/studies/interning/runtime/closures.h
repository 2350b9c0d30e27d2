/* One-word constructors, as the collector sees them. */
#pragma once

#include "Rts.h"
#include <string.h>

#if !defined(__x86_64__) || !defined(__linux__) || defined(__clang__)
#error "The interning wrapper needs gcc on Linux x86-64."
#endif

#if defined(__GLASGOW_HASKELL__) && __GLASGOW_HASKELL__ < 810
#error "The interning wrapper needs GHC 8.10 or later, which tags the pointer to every constructor."
#endif

typedef struct {
    const StgInfoTable *info;
#ifdef PROFILING
    StgProfHeader profile;
#endif
    StgInt payload;
} Small;

static inline const StgInfoTable *info_of(const void *closure) {
    return __atomic_load_n(&((const Small *)closure)->info, __ATOMIC_ACQUIRE);
}

static inline bool is_one_word(const StgInfoTable *info) {
    return !IS_FORWARDING_PTR(info) && INFO_PTR_TO_STRUCT(info)->type == CONSTR_0_1;
}

/* "package:Module.Name" */
static inline const char *constructor_name(const StgInfoTable *info) {
    return GET_CON_DESC(CON_INFO_PTR_TO_STRUCT(info));
}

/* Counted from 0, in the order of the type's declaration. */
static inline unsigned constructor_number(const StgInfoTable *info) {
    return INFO_PTR_TO_STRUCT(info)->srt;
}

static inline bool is_int(const StgInfoTable *info) {
    return !strcmp(constructor_name(info), "ghc-prim:GHC.Types.I#");
}

static inline bool is_char(const StgInfoTable *info) {
    return !strcmp(constructor_name(info), "ghc-prim:GHC.Types.C#");
}

typedef struct {
    StgInt lowest, highest;
} Bounds;

/* A narrow payload leaves stale bytes in the rest of its word, and no info table gives its width.
 * So the standard types are known by name, and any other is read as a whole word, which is safe. */
static inline Bounds payload_bounds(const StgInfoTable *info) {
    static const struct {
        const char *name;
        Bounds bounds;
    } narrow[] = {
        {".Int.I8#", {INT8_MIN, INT8_MAX}},    {".Word.W8#", {0, UINT8_MAX}},
        {".Int.I16#", {INT16_MIN, INT16_MAX}}, {".Word.W16#", {0, UINT16_MAX}},
        {".Int.I32#", {INT32_MIN, INT32_MAX}}, {".Word.W32#", {0, UINT32_MAX}},
        {".Types.F#", {0, UINT32_MAX}},        {".Types.C#", {0, UINT32_MAX}},
    };
    static const char *const homes[] = {"base:GHC", "ghc-internal:GHC.Internal", "ghc-prim:GHC"};
    const char *name = constructor_name(info);
    for (size_t home = 0; home < sizeof homes / sizeof *homes; home++) {
        size_t length = strlen(homes[home]);
        if (strncmp(name, homes[home], length)) continue;
        for (size_t kind = 0; kind < sizeof narrow / sizeof *narrow; kind++)
            if (!strcmp(name + length, narrow[kind].name)) return narrow[kind].bounds;
    }
    return (Bounds){INT64_MIN, INT64_MAX};
}

/* The bits of a word that hold such a payload. */
static inline StgWord payload_mask(Bounds bounds) {
    return (StgWord)bounds.highest - (StgWord)bounds.lowest;
}

/* Why this program's collector is out of reach; NULL if it is not. */
static inline const char *why_unreachable(void) {
    if (rts_isDynamic()) return "the runtime is linked dynamically. Link without -dynamic";
    if (rts_isProfiled() != (sizeof(Small) > 2 * sizeof(StgWord)))
        return "closures have another layout under -prof. Give that to both compiling and linking";
    return NULL;
}
