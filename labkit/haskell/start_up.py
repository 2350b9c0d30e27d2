"""How a fresh GHC checks a project, as an editor does, with and without serialized Core."""

SERIALIZED_CORE_SINCE = (9, 6)
WITHOUT_CORE, WITH_CORE = "interfaces alone", "serialized Core"

# Without -fprefer-byte-code, GHC would keep object files for splices, and neither start be cold.
_CHECK = ("-fno-code", "-fwrite-interface", "-fprefer-byte-code")
START_UP_FLAGS = {WITHOUT_CORE: _CHECK, WITH_CORE: (*_CHECK, "-fwrite-if-simplified-core")}
