"""The one step that brings a run folder of an earlier release up to date as it is opened."""

# The notebooks of b24f0c1 and 73f89d1, by the digest of their sources. They bear no mark of being
# labkit's own, as later ones do.
UNMARKED_NOTEBOOKS = {
    "bench": {"1a2bbdaef321db6b"},
    "compare": {"3402bc638ee3ae2e", "ca05fd8625e9fb8b"},
    "elm": {"46cdb251742e3018", "82724cc09ad9c5ec"},
    "ide": {"a5f88bb2da464f53"},
    "inspect": {"7458dd31c9647ff0", "ad06aa87767eac3f"},
    "interning": {"a55e1afb61a16e3e", "06720c3454d868f7"},
    "parallel_gc": {"b925d1c910e4357f", "b8938125af532d65"},
    "profile": {"e651d3ee2e0ff060"},
    "rebuilds": {"da2bfd86ffecec53", "5d114e56775390a3"},
    "recompilation": {"87007e4ff163f71f", "84c626b8415cf90d"},
    "rustc": {"b15f204bbd573b22", "170c1c18f93ab658"},
    "serialized_core": {"7d329f8cd1856f44", "f9b4d629595f50e2"},
    "stock_ghc": {"b4ea2d4f1286c39e", "f48bce53ca870417"},
    "tune": {"508db74691a7f850", "344c62f2563fc40f"},
}
