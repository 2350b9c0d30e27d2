/* Makes a program describe some of its own info tables and exit, in place of running.
 *
 * Link with --wrap=hs_init_ghc, by when every module has registered its source positions.
 *   LABKIT_DESCRIBE  if set, standard input has a hexadecimal address on each line
 * Each gets a record on standard output, in the order of `InfoTable`'s fields, each ended by NUL.
 */
#include "Rts.h"
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

void __real_hs_init_ghc(int *, char ***, RtsConfig);

static const InfoProv *provenance(const StgInfoTable *code) {
#if GHC_VERSION >= 910
    static InfoProvEnt entry;
    return lookupIPE(code, &entry) ? &entry.prov : NULL;
#else
    const InfoProvEnt *entry = lookupIPE(code);
    return entry ? &entry->prov : NULL;
#endif
}

static void field(const char *text) {
    fputs(text ? text : "", stdout);
    putchar(0);
}

static void describe(const StgInfoTable *code) {
    const StgInfoTable *info = INFO_PTR_TO_STRUCT(code);
    const InfoProv *known = provenance(code);
    bool is_constructor = info->type >= CONSTR && info->type <= CONSTR_NOCAF;
    printf("%u%c%u%c", info->type, 0, is_constructor ? info->layout.payload.ptrs : 0, 0);
    field(is_constructor ? GET_CON_DESC(itbl_to_con_itbl(info)) : NULL);
    field(known ? known->table_name : NULL);
    field(known ? known->ty_desc : NULL);
    field(known ? known->label : NULL);
    field(known ? known->module : NULL);
#if GHC_VERSION >= 906
    if (known && known->src_file[0]) printf("%s:%s", known->src_file, known->src_span);
    field(NULL);
#else
    field(known ? known->srcloc : NULL);
#endif
}

void __wrap_hs_init_ghc(int *argc, char ***argv, RtsConfig config) {
    __real_hs_init_ghc(argc, argv, config);
    if (!getenv("LABKIT_DESCRIBE")) return;
    for (StgWord address; scanf("%lx", &address) == 1;) describe((const StgInfoTable *)address);
    fflush(stdout);
    _exit(0);
}
