"""The HLS study: recompilation avoidance, serialized Core and bytecode on demand."""
