from collections import Counter

from hypothesis import given
from hypothesis import strategies as st

from labkit.formats.heap_profile import read_heap_profile

HEAD = 'JOB "p"\nDATE "today"\nSAMPLE_UNIT "seconds"\nVALUE_UNIT "bytes"\n'
BANDS = st.sampled_from(["ARR_WORDS", "ghc-prim:GHC.Types.:", "(240)main/Main.CAF", "a b\tc"])
SAMPLES = st.lists(st.lists(st.tuples(BANDS, st.integers(0, 2**40)), min_size=1), max_size=5)


def written(samples):
    return HEAD + "".join(
        f"BEGIN_SAMPLE {time}.5\n"
        + "".join(f"{band}\t{size}\n" for band, size in bands)
        + f"END_SAMPLE {time}.5\n"
        for time, bands in enumerate([[], *samples, []])
    )


@given(SAMPLES)
def test_repeated_bands_add_up_and_empty_samples_are_no_measurement(samples):
    expected = Counter()
    for number, bands in enumerate(samples):
        for band, size in bands:
            expected[number, number + 1.5, band] += size
    table = read_heap_profile(written(samples))
    assert {tuple(row[:3]): row[3] for row in table.itertuples(index=False)} == dict(expected)


@given(SAMPLES, st.data())
def test_a_cut_file_gives_only_whole_samples(samples, data):
    text = written(samples)
    cut = text[: data.draw(st.integers(0, len(text)))]
    whole, part = read_heap_profile(text), read_heap_profile(cut)
    assert part.equals(whole[whole["sample"] < cut.count("END_SAMPLE") - 1])
