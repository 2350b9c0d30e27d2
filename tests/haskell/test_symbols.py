import pytest

from labkit.haskell.sampler.plain_names import plain_name
from labkit.haskell.symbols import haskell_name


@pytest.mark.parametrize(
    ("symbol", "name"),
    [
        ("ghczmprim_GHCziTypes_ZC_con_info", ("GHC.Types", ":")),
        (
            "containerszm0zi7zm1a2b_DataziMapziInternal_balanceL_info",
            ("Data.Map.Internal", "balanceL"),
        ),
        ("Main_zdwgozq_info", ("Main", "$wgo'")),
        ("_Main_xs_s2Pp_entry", ("Main", "xs")),
        ("stg_STACK_info", None),
        ("evacuate", None),
    ],
)
def test_symbols_are_named_as_in_haskell(symbol, name):
    assert haskell_name(symbol) == name


@pytest.mark.parametrize(
    ("made", "written"),
    [
        ("$w$sinsert", "insert"),
        ("hPutStr2", "hPutStr"),
        ("foldl1", "foldl1"),
        ("word32", "word32"),
        ("mapM_", "mapM_"),
        ("insert_$sgo15", "insert"),
        ("$fOrdList_$s$ccompare1", "compare (OrdList)"),
        ("$fShowCallStack_itos'", "itos'"),
        ("$fShowInt3", "instance ShowInt"),
        ("$w!", "!"),
        ("$", "$"),
        ("$wpoly_go8", ""),
    ],
)
def test_what_the_optimiser_adds_to_a_name_is_taken_off(made, written):
    assert plain_name(made) == written
