"""The names of the HLS study's two sets of benchmarks."""

from labkit.lsp.playing import Request

REQUESTS: tuple[Request, ...] = ("hover", "getDefinition", "completions", "code actions")
SET_2 = tuple(f"{request} after edit" for request in REQUESTS)


def set_1_name(files: int, repetitions: int) -> str:
    return f"set 1: getDefinition after edit, {files} files x {repetitions}"


def is_set_1(benchmark: str) -> bool:
    return benchmark.startswith("set 1")
